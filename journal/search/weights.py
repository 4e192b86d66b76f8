"""Every number that shapes the ranking. docs/measurements.md shows what each signal adds.

Signals are added to a passage's BM25 score, which is scaled so that the best match has 1. Each weight has a case in
tests/search/test_ranking_signals.py that fails without it.
"""

# BM25. Repeats saturate early and length counts for little, because records are short and of mixed kinds.
K1 = 1.2
B = 0.5

# How much an abbreviation, a completion or a corrected word counts, beside the word as typed.
VARIANT = 0.6
# The same for a word of like meaning. It is only as rare as its whole group, which lowers it further.
SYNONYM = 0.7
# The same for words that say little of the topic: "use", "three days ago", or the numbers in a pasted error.
INCIDENTAL = 0.3
# The same for "say", "decide" or "happen" in a question, which the answer seldom repeats.
ASKING = 0.6
# In a long query, a word's count is raised to this power, and its first line is a title or the error.
REPEATS = 0.5
FIRST_LINE = 1.5
# A word in a name, title or tag says what the record is about.
LABEL = 0.5
# In talk, one rare word of a question is mostly chance. A captured record's score is scaled by the share of the
# question's words that it has, raised to this power.
BREADTH = 0.75
# Words that stand together in the text are likelier to be meant together.
PROXIMITY = 0.4
# A word that stands in another passage than the best: of a turn, or of any record if the query is a long one.
OTHER_PASSAGE = 0.3
# What was said in a turn counts for more than its steps, which are many and repeat each other.
STEP = 0.8
# A log, or a speaker's long turn, has many chances to match by accident. It loses this much for each doubling past
# a paragraph. Other long records, such as a detailed report, are long because they have more to say.
LONG_TEXT = 0.09
# The same for an exchange, which is often long because its answer gives the reasons.
LONG_EXCHANGE = 0.04

# An identifier, path or quoted part, spelled the same.
LITERAL = 0.8
# The session's or conversation's best few matches: it is about the topic, and doesn't just touch on it.
SESSION = 0.7
# Where a conversation first brings something up, it says it in full; later turns refer back.
FIRST_MENTION = 0.5
# A short event leans on those around it for the words that it lacks, most of all on the one that it answers.
PREVIOUS = 0.8
NEARBY = 0.4
# "Yes, do it" and its answer leave the topic unsaid. The exchange before lends this much, and each before that less.
EARLIER = 0.6
# The question names who said it, or when.
AUTHOR = 0.6
PERIOD = 1.25

# Factors that settle near ties: what was written down on purpose comes before what was captured or pasted.
DELIBERATE = 1.15
AUTOMATIC = 0.7
SUBAGENT = 0.85  # its report is raw material, and the exchange says what came of it
BARE_COMMIT = 0.65  # a subject alone names its topic, and gives no reason
OTHER_PROJECT = 0.95  # global, or another project's
INACTIVE = 0.9  # superseded, archived, completed or cancelled
# From a lesson's trust score of 0 to one of 1, its factor grows by this much.
TRUST = 0.5


def bm25_tf(count: float, relative_length: float) -> float:
    """Return BM25's term-frequency factor for `count` occurrences in a text of this length, relative to the mean."""
    return count * (K1 + 1) / (count + K1 * (1 - B + B * relative_length))
