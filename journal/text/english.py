"""What search knows about English: words that carry little meaning, and abbreviations."""

from functools import cache, lru_cache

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
# Verbs that fit any topic, though a small journal can make them look rare. Each is its own stem.
LIGHT_VERBS = frozenset(["use", "get", "make"])


# Stems of the words with which a question points at what was said or done, without naming it.
WORDS_OF_ASKING = frozenset(
    "say tell ask mention discuss talk think want decid happen go come actual realli thing".split()
)


@cache
def stop_terms() -> frozenset[str]:
    """Return the stems of the stop words."""
    return frozenset(map(stem, STOP_WORDS))


# Developers' short forms, each with what it stands for. A search for either finds the other.
_ABBREVIATIONS = """
    addr:address app:application arg:argument async:asynchronous attr:attribute auth:authentication,authorization
    authn:authentication authz:authorization bool:boolean cert:certificate cfg:config,configuration char:character
    cmd:command config:configuration conn:connection cred:credential ctx:context db:database dep:dependency
    dest:destination dev:development dir:directory,folder doc:documentation env:environment err:error
    exec:execute fn:function func:function i18n:internationalization idx:index img:image impl:implementation
    info:information init:initialize int:integer js:javascript k8s:kubernetes lib:library max:maximum mem:memory
    min:minimum msg:message num:number obj:object param:parameter perf:performance pg:postgres,postgresql pkg:package
    postgres:postgresql prod:production pwd:password ref:reference regex:regexp repo:repository req:request
    resp:response spec:specification str:string sync:synchronize tmp:temp,temporary temp:temporary ts:typescript
    tx:transaction txn:transaction util:utility var:variable ver:version vuln:vulnerability ws:websocket yml:yaml
"""


@cache
def _pairs() -> list[tuple[str, str]]:
    entries = (entry.split(":") for entry in _ABBREVIATIONS.split())
    pairs = [(short, long) for short, long_forms in entries for long in long_forms.split(",")]
    return pairs + [(long, short) for short, long in pairs]


@lru_cache(maxsize=1000)
def equivalents(term: str) -> tuple[str, ...]:
    """Return the terms that abbreviate this one, or that it abbreviates."""
    start = term[:3]  # spares a hook from stemming the whole table
    return tuple(stem(other) for word, other in _pairs() if word.startswith(start) and stem(word) == term)
