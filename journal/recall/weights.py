"""Every number that shapes the ranking. docs/search.md shows what each signal adds.

Signals are added to a passage's BM25 score, which is scaled so that the best match has 1.
"""

# BM25. Repeats saturate early and length counts for little, because records are short and of mixed kinds.
K1 = 1.2
B = 0.5

# A word in a name, title, tag or heading says what the record is about.
LABEL = 0.5
# Words that stand together in the query and in the text are likelier to mean the same thing.
PROXIMITY = 0.4
# An identifier, path or quoted part, spelled the same.
LITERAL = 0.6
# The rest of the question is answered elsewhere in the same session.
SESSION = 0.3
# A short event leans on those around it: "yes, do that" answers the one before. By distance, earlier ones first.
NEIGHBOURS = {-2: 0.2, -1: 0.3, 1: 0.3, 2: 0.2}
SHORT_EVENT = 20
# The question names who said it, or when.
AUTHOR = 0.5
PERIOD = 0.45
# Rare words that the best matches share probably belong to the topic too.
FEEDBACK = 0.0
# A long text has many passages, so many chances to match by accident.
LATER_PASSAGE = 0.9

# Factors that settle near ties: what was written down on purpose comes before what was captured or pasted.
DELIBERATE = 1.1
DOCUMENT = 0.85
AUTOMATIC = 0.7
GLOBAL = 0.95
REPLACED = 0.9
# From a lesson's trust score of 0 to one of 1, its factor grows by this much.
TRUST = 0.5


def saturated(count: float, relative_length: float) -> float:
    """BM25's worth of a word that occurs `count` times in a text of this length, relative to the mean."""
    return count * (K1 + 1) / (count + K1 * (1 - B + B * relative_length))


APART = 0.5
SHARED = 0.0
REPEAT = 0.5
FB_DOCS = 5
FB_TERMS = 20
