"""Any text is a valid query, and finds what a person would expect."""

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import refs

from journal import Journal
from journal.storage.packing import pack_terms, unpack_terms

pytestmark = pytest.mark.bare

TEXTS = {
    "redis": "We decided against using Redis because sessions must survive restarts",
    "stop": "To be or not to be",
    "camel": "Renamed the helper to getUserById in the accounts module",
    "snake": "Renamed the helper to get_user_by_id in the accounts module",
    "path": "The signing bug is in src/auth/jwt.py near the top",
    "other path": "The py files under src/billing mention jwt once",
    "cpp": "Use std::vector for the buffer",
    "vector": "A vector search needs the std deviation",
    "ticket": "Closed POL-358 after the review",
    "other ticket": "Closed POL-12, which took 358 minutes",
    "version": "Upgraded the client to v1.2.3",
    "other version": "Upgraded the server to v3.2.1",
    "c": "The parser is written in C",
    "c++": "The renderer is written in C++",
    "c#": "The installer is written in C#",
    "hash": "Reverted 9fceb02d0ae598e95dc970b74767f19372d61af8 on Friday",
    "authentication": "Authentication goes through the gateway",
    "database": "The database is backed up nightly",
    "chinese": "重跑gen-itgc后数据库连接失败",
    "japanese": "データベースの接続がタイムアウトしました",
    "korean": "배포가 실패했습니다",
    "thai": "การเชื่อมต่อฐานข้อมูลล้มเหลว",
    "accents": "Le café de Zürich, Straße 9",
    "hindi": "सर्वर बंद है",
    "russian": "Ошибка ПОДКЛЮЧЕНИЯ",
    "irregular": "We chose Postgres and wrote the schema",
    "joined": "The frontend moved to TypeScript",
}


@pytest.fixture(scope="module")
def find():
    with Journal(":memory:", project="shop") as journal:
        names = {journal.log(text, session=f"s{n}")["ref"]: name for n, (name, text) in enumerate(TEXTS.items())}

        def search(query):
            return [names[ref] for ref in refs(journal.search(query, kinds=["event"]))]

        search.journal = journal
        yield search


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("why didn't we use Redis?", "redis"),
        ("surviving a restart", "redis"),
        ("what did we choose?", "irregular"),
        ("to be or not to be", "stop"),
        ("getUserById", "camel"),
        ("get_user_by_id", "snake"),
        ("src/auth/jwt.py", "path"),
        ("jwt.py", "path"),
        ("std::vector", "cpp"),
        ("POL-358", "ticket"),
        ("v1.2.3", "version"),
        ("1.2.3", "version"),
        ("1.2", "version"),
        ("C", "c"),
        ("C++", "c++"),
        ("written in c#", "c#"),
        ("9fceb02", "hash"),
        ("9fce", "hash"),
        ("authent", "authentication"),
        ("is the db backed?", "database"),
        ("typescript", "joined"),
        ("连接", "chinese"),
        ("重跑", "chinese"),
        ("后", "chinese"),
        ("败", "chinese"),
        ("gen-itgc", "chinese"),
        ("接続", "japanese"),
        ("ﾃﾞｰﾀﾍﾞｰｽ", "japanese"),
        ("배포", "korean"),
        (unicodedata.normalize("NFD", "실패"), "korean"),
        ("ฐานข้อมูล", "thai"),
        ("CAFE zurich", "accents"),
        (unicodedata.normalize("NFD", "café"), "accents"),
        ("strasse", "accents"),
        ("सर्वर", "hindi"),
        ("подключения", "russian"),
        ("ＲＥＤＩＳ", "redis"),
    ],
)
def test_the_first_result(find, query, first):
    assert find(query)[0] == first


@pytest.mark.parametrize("query", ["user by id", "getUserById", "get_user_by_id", "GetUserByID", "getuserbyid"])
def test_every_spelling_of_an_identifier_finds_the_others(find, query):
    assert set(find(query)[:2]) == {"camel", "snake"}


@pytest.mark.parametrize("step", [1, -1])
def test_the_exact_spelling_is_first_within_one_session(j, step):
    texts = {
        "getUserById": "getUserById fails",
        "GetUserById": "GetUserById fails",
        "get_user_by_id": "After a long afternoon in the accounts module it turned out that get_user_by_id fails",
    }
    logged = {spelling: j.log(text, session="one")["ref"] for spelling, text in list(texts.items())[::step]}
    for spelling, ref in logged.items():
        assert refs(j.search(spelling))[0] == ref


def test_a_number_starts_a_commit_hash_but_no_longer_number(j):
    commit = j.log("Reverted 48213e0ae598e95dc970b74767f19372d61af8")["ref"]
    j.log("Imported 4821377 rows")
    assert refs(j.search("48213")) == [commit]


def test_a_lone_character_is_found_whatever_follows_it(j):
    expected = {j.log(f"库{chr(0x4E00 + n)}")["ref"] for n in range(50)}
    assert set(refs(j.search("库", limit=50))) == expected


def test_the_start_of_a_word_finds_it(find):
    assert set(find("auth")) == {"path", "authentication"}


@pytest.mark.parametrize(
    "typo", ["authentcation", "authenticaiton", "autthentication", "authantication", "uthentication"]
)
def test_a_typo_is_corrected_and_the_reply_says_so(find, typo):
    assert find(typo)[0] == "authentication"
    assert find.journal.search(typo)["corrected"] == {typo: "authentication"}


@pytest.mark.parametrize(
    ("typed", "stored", "parts"),
    [
        ("sgining_keys", "signing_keys", {"sgining": "signing"}),
        ("sginingKeys", "SIGNING_KEYS", {"sgining": "signing"}),
        ("signing_kyes", "signingKeys", {}),
    ],
)
def test_a_corrected_identifier_is_named_as_it_was_typed_and_stored(j, typed, stored, parts):
    j.log(f"rotate ({stored}) daily")
    assert j.search(typed)["corrected"] == {**parts, typed: stored}


def test_a_word_that_is_in_the_journal_is_not_corrected(j):
    j.log("the cache is stale")
    meant = j.log("the state is shared")["ref"]
    reply = j.search("state")
    assert refs(reply) == [meant]
    assert "corrected" not in reply


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"survive restarts"', ["redis"]),
        ("“SURVIVE  restarts”", ["redis"]),
        ('"restarts survive"', []),
        ('"survive restart"', []),
        ('"or not to"', ["stop"]),
        ('"to typescript"', ["joined"]),
        ('"helper to getUserById"', ["camel"]),
        ('"数据库连"', ["chinese"]),
        ('"库"', ["chinese"]),
        ('"重跑gen-itgc后"', ["chinese"]),
        ('"重跑gen-itgc库"', []),
        ('"cafe de zurich"', ["accents"]),
        ('"authentcation"', []),
    ],
)
def test_a_lone_quoted_phrase_matches_as_written(find, query, expected):
    assert find(query) == expected


def test_quotes_in_a_longer_query_only_boost(j):
    exact = j.log("the pool of the connection leaks: connection pool drained", session="a")["ref"]
    loose = j.log("pool connection leaks", session="b")["ref"]
    assert refs(j.search('leaks "connection pool"')) == [exact, loose]


def test_a_long_phrase_is_found_wherever_passages_are_cut(j):
    words = [f"word{n}" for n in range(1500)]
    ref = j.log(" ".join(words))["ref"]
    for start in range(100, 400, 7):
        assert refs(j.search('"' + " ".join(words[start : start + 30]) + '"')) == [ref]


@pytest.mark.parametrize("query", ["zeppelin", "what about the zeppelin?", "?!", "🚢", "*", '""', "\0", "", " "])
def test_no_match_gives_nothing(find, query):
    assert find(query) == []


@pytest.mark.parametrize("query", ['"redis', "redis AND", "redis*", "redis\0", "NEAR(redis", "x:redis", "-redis 🚢"])
def test_syntax_is_only_text(find, query):
    assert find(query)[0] == "redis"


def test_a_pasted_stack_trace_finds_the_earlier_failure(j):
    def trace(shift, error):
        frames = (f'  File "app/part{n}.py", line {n * 7 + shift}, at 0x7f{n * 991 + shift:08x}\n' for n in range(190))
        return "Traceback (most recent call last):\n" + "".join(frames) + error

    earlier = j.log(trace(1, "PoolExhausted: no free connection"), type="failure")["ref"]
    j.log(trace(3, "KeyError: missing tenant"), type="failure")
    assert refs(j.search(trace(3, "PoolExhausted: no free connection")[-10_000:]))[0] == earlier


PIECES = [
    '"',
    "“",
    "*",
    "(",
    ")",
    "AND",
    "NEAR",
    "'",
    "_",
    "c++",
    "后",
    "ก",
    "\u0301",
    "\0",
    " ",
    "redis",
    "1.",
    "@1",
    "|",
]
PIECES += ["in may", "31 february", "last", "999 years ago", "2026-13-45", "0001-01-01", "9999-12-31", ",", "+", "^"]
ANY_TEXT = (
    st.lists(st.sampled_from(PIECES) | st.text(max_size=5), min_size=1, max_size=8).map("".join).filter(str.strip)
)


@settings(max_examples=300)
@given(ANY_TEXT)
def test_no_query_raises(find, query):
    assert len(find(query)) <= 10
    try:
        assert len(find.journal.call("db_search", {"query": query, "raw": True})["results"]) <= 10
    except Exception as error:
        assert getattr(error, "code", None) == "invalid_argument"


@settings(max_examples=100)
@given(ANY_TEXT)
def test_a_text_with_a_word_is_found_by_itself(text):
    with Journal(":memory:", project="shop") as journal:
        ref = journal.log(f"{text} marker")["ref"]
        assert ref in refs(journal.search(f"{text} marker"))
        if not set(text) & set('"“”'):
            assert refs(journal.search(f'"{text} marker"')) == [ref]


@given(st.text() | st.text("abz09 +.#@|PDA/="), st.booleans())
def test_stored_terms_come_back_exactly(terms, long):
    assert unpack_terms(pack_terms(terms, long=long)) == terms
