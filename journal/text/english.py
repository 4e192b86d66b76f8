"""Words that carry little meaning in a query."""

from functools import cache

from journal.text.stemmer import stem

# Articles, pronouns, auxiliaries, prepositions, conjunctions and question words, as `words.spellings` gives them.
STOP_WORDS = frozenset(
    """a an the this that these those some any each every all both either neither such other another own same i me my
    mine myself we us our ours ourselves you your yours yourself he him his himself she her hers herself it its
    itself they them their theirs themselves am is are was were be been being do does did doing done have has had
    having will would shall should can could may might must isnt arent wasnt werent dont doesnt didnt havent hasnt
    hadnt wont wouldnt shouldnt cant cannot couldnt not no nor of in on at to from by for with about as into onto
    over under between through during before after above below up down out off than upon within and or but if
    because so while until though although whether then there here also too very just only again ever what which who
    whom whose when where why how many much more most""".split()
)


@cache
def stop_terms() -> frozenset[str]:
    return frozenset(map(stem, STOP_WORDS))
