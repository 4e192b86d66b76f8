"""Ranking, filters and excerpts."""

import pytest
from host_events import Host
from support import git, refs, repository

from journal import Journal
from journal.search import candidates, engine

pytestmark = pytest.mark.bare


def log_lines(count, special):
    return "".join(
        special.get(n, f"{n:05} worker {n % 7} moved batch {n * 37} to the queue") + "\n" for n in range(count)
    )


def test_every_kind_and_its_labels_are_searched(j):
    expected = {
        j.session("harbour-move")["ref"],
        j.log("moved the berths", tags=["harbour"])["ref"],
        j.todo("Paint the harbour")["ref"],
        j.remember("harbour.depth", "12 m")["ref"],
        j.learn("Check the tide", "entering the harbour")["ref"],
        j.save("plan", "berths", title="Harbour plan")["ref"],
    }
    j.log("unrelated")
    assert set(refs(j.search("harbour"))) == expected


def test_filters_apply_before_the_limit(j):
    wanted = j.log("a long note that mentions the deploy once, in passing", session="old", tags=["x"], at="2020-05-05")
    todo = j.todo("Something else entirely, which comes some time after the deploy", session="other")
    for number in range(300):
        j.log(f"deploy deploy {number}", session="busy")
    for narrowing in (
        {"session": "old"},
        {"tags": ["x"]},
        {"until": "2020-05-05"},
        {"since": "2020-05-05", "until": "1y"},
    ):
        assert refs(j.search("deploy", limit=1, **narrowing)) == [wanted["ref"]]
    assert refs(j.search("deploy", limit=1, kinds=["todo"])) == [todo["ref"]]


def test_a_filter_looks_past_the_rarest_words(j, monkeypatch):
    monkeypatch.setattr(candidates, "BUDGET", 2)
    wanted = j.log("common", at="2020-01-01")["ref"]
    for _ in range(40):
        j.log("common")
    j.log("common rare")
    assert refs(j.search("common rare", until="2021-01-01")) == [wanted]


def test_scopes(db):
    with Journal(db, project="a") as a, Journal(db, project="b") as b:
        own, other = a.remember("k1", "tide table")["ref"], b.remember("k2", "tide table")["ref"]
        shared = b.remember("k3", "tide table", scope="global")["ref"]
        assert refs(a.search("tide")) == [own, shared]
        assert refs(a.search("tide", scope="project")) == [own]
        assert refs(a.search("tide", scope="global")) == [shared]
        assert refs(a.search("tide", scope="all")) == [own, shared, other]


@pytest.mark.parametrize(
    ("when", "at"),
    [
        ("yesterday", "2026-06-16"),
        ("last week", "2026-06-09"),
        ("in March", "2026-03-12"),
        ("in November 2025", "2025-11-20"),
        ("on 20 November", "2025-11-20"),
        ("two months ago", "2026-04-18"),
        ("on 2026-03-12", "2026-03-12"),
    ],
)
def test_a_date_in_the_question_favours_that_time(when, at):
    with Journal(":memory:", project="shop", clock="2026-06-17T12:00:00") as journal:
        days = ("2025-11-20", "2026-03-12", "2026-04-18", "2026-06-09", "2026-06-16", "2026-06-17")
        logged = {
            day: journal.log("the build broke", session="work-" + day[::-1], at=day + "T10:00")["ref"] for day in days
        }
        found = refs(journal.search(f"what broke {when}?", kinds=["event"]))
        assert found[0] == logged[at]
        assert len(found) == len(days)


def test_an_answer_is_found_by_its_question(j):
    j.log("Which port does the staging proxy use?", session="chat", author="Ana")
    answer = j.log("8443, since the move", session="chat", author="Ben")["ref"]
    for number in range(5):
        j.log(f"Lunch {number}", session="other", author="Ben")
    assert answer in refs(j.search("what did Ben say about the staging proxy port?", limit=2))


def test_an_excerpt_centres_on_the_match_in_its_own_spelling(j):
    j.log("Filler words here. " * 200 + "The Café uses getUserById twice. " + "More filler follows. " * 200)
    (hit,) = j.search("cafe user")["results"]
    before, after = hit["excerpt"].split("The Café uses getUserById twice.")
    assert before.startswith("…Filler words here.") and after.endswith("More filler follows. …")
    assert len(before) < len(after) < 1000


def test_a_hit_in_a_large_log_gives_its_line_and_offset(j):
    line = "FATAL checksum mismatch in shard 12"
    text = log_lines(7000, {5000: line})
    ref = j.save("build", text)["ref"]
    (hit,) = j.search("checksum mismatch")["results"]
    assert (hit["ref"], hit["offset"]) == (ref, text.index(line))
    assert line in hit["excerpt"]
    assert j.read(ref, offset=hit["offset"], length=len(line))["text"] == line
    assert refs(j.search("worker queue")) == [ref]


def test_logs_do_not_crowd_out_a_decision(j):
    decision = j.log("We keep one queue for each worker, since ordering matters more than speed", type="decision")
    for number in range(12):
        j.save(f"log-{number}", log_lines(1500, {}))
    assert refs(j.search("worker queue"))[0] == decision["ref"]


def test_a_word_that_fills_a_log_still_finds_the_decision(j):
    decision = j.log("Rejected Redis: one more service to run", type="decision")["ref"]
    j.log("The tests use a fake clock")
    j.save("cache.log", "".join(f"{n} redis get took {n % 90} ms\n" for n in range(20_000)))
    assert refs(j.search("why didn't we use Redis?"))[0] == decision


def test_more_logs_than_the_pool_holds_leave_room_for_a_decision(j, monkeypatch):
    monkeypatch.setattr(engine, "POOL", 10)
    for number in range(20):
        j.save(f"run-{number}", log_lines(200, {}) + "\n" * 2000 + "quota hit")
    decision = j.log("We stay under the quota, and sleep when it is hit", type="decision")
    assert refs(j.search("quota hit"))[0] == decision["ref"]


def test_logs_do_not_bury_a_decision_over_a_hyphen(j):
    decision = j.log("Keep the rate limit at ten", type="decision")["ref"]
    for number in range(12):
        j.save(f"run-{number}", log_lines(200, {70: "hit the rate-limit"}))
    assert refs(j.search("rate-limit"))[0] == decision


@pytest.mark.parametrize(("commits", "paragraphs"), [(8, 1), (30, 40)])
def test_a_decision_file_comes_before_commits_that_only_name_its_subject(
    db, tmp_path, monkeypatch, commits, paragraphs
):
    monkeypatch.setattr(engine, "POOL", 10)
    folder = repository(tmp_path / "shop")
    (folder / "docs/adr").mkdir(parents=True)
    reasons = "Three teams poll the table, and a slow reader misses rows that were changed twice.\n\n" * paragraphs
    (folder / "docs/adr/0004-events.md").write_text(f"# A log of orders\n\n{reasons}We will publish them to Kafka.\n")
    git(folder, "add", ".")
    for number in range(commits):
        git(folder, "commit", "--allow-empty", "-m", f"Use Kafka for part {number}")
    with Journal(db, folder=folder) as j:
        j.backfill()
        for query in ("why do we use Kafka?", "Kafka"):
            assert j.search(query)["results"][0].get("name") == "docs/adr/0004-events.md"


def test_a_successor_that_matches_too_shows_its_own_match(j):
    old = j.log("Sign with HS256", type="decision")["ref"]
    j.log("Partners must verify. " * 100 + "So HS256 is out.", type="decision", replaces=old)
    (result,) = j.search("sign HS256")["results"]
    assert "HS256 is out" in result["excerpt"]
    assert result["replaces"]["ref"] == old


def test_a_superseded_match_gives_its_successor(j):
    first = j.log("Sign with HS256", type="decision")["ref"]
    second = j.log("Sign with RS256", type="decision", replaces=first)["ref"]
    third = j.log("Use EdDSA", type="decision", replaces=second)["ref"]
    (hit,) = j.search("HS256")["results"]
    assert (hit["ref"], hit["excerpt"]) == (third, "Use EdDSA")
    assert hit["replaces"] == {"ref": first, "excerpt": "Sign with HS256"}
    assert refs(j.search("sign")) == [third]
    (old,) = j.search("HS256", history=True)["results"]
    assert (old["ref"], old["status"], old["replaced_by"]) == (first, "superseded", second)


def test_only_the_present_text_is_found(j):
    fact = j.remember("engine", "walrus")["ref"]
    j.remember("engine", "penguin")
    assert (refs(j.search("walrus")), refs(j.search("penguin"))) == ([], [fact])
    j.forget(fact)
    assert refs(j.search("penguin")) == []
    j.forget(fact, restore=True)
    assert refs(j.search("penguin")) == [fact]


def test_the_later_of_two_equal_checkpoints_comes_first(j):
    earlier, later = (j.log(f"migration at step {step}", type="checkpoint")["ref"] for step in (1, 2))
    assert refs(j.search("migration")) == [later, earlier]


def test_a_long_query_counts_its_first_line_more(j):
    titled = j.log("walrus", session="a")["ref"]
    j.log("zeppelin", session="b")
    filler = " ".join(f"filler{letter}" for letter in "abcdefghijklmnopqrstuvwxyz")
    assert refs(j.search(f"walrus\n{filler} zeppelin"))[0] == titled


def test_use_does_not_outweigh_the_topic(j):
    decision = j.log(
        "Rejected Redis, because every session has to survive a restart of the cache host", type="decision"
    )
    j.log("We use tabs")
    assert refs(j.search("why didn't we use Redis?"))[0] == decision["ref"]


def test_an_exchanges_excerpt_reaches_an_answer_a_few_sentences_on(j, db):
    host = Host("claude", db)
    host.prompt("Why does the ledger export stall?")
    host.stop("I read the code and ran it twice. " * 9 + "The cause is a missing index. " + "All else is well. " * 40)
    (hit,) = j.search("ledger export stall")["results"]
    assert "missing index" in hit["excerpt"] and len(hit["excerpt"]) < 1000


@pytest.mark.parametrize("length", [1, 20_000])
def test_the_users_own_name_matches_no_record_and_anothers_does(db, tmp_path, length):
    folder = repository(tmp_path / "api")
    git(folder, "config", "user.name", "Max Page")
    with Journal(db, folder=folder) as j:
        page = j.log("The settings page is slow")["ref"]
        own = j.log("Bumped the version. " * length)["ref"]
        theirs = j.log("Switched the cache", author="Ada Byron")["ref"]
        assert refs(j.search("page")) == [page]
        assert refs(j.search("Ada")) == [theirs]
        assert j.get(own).author == "Max Page" and j.doctor().ok
    with Journal(db) as elsewhere:
        assert elsewhere.doctor().ok


@pytest.mark.parametrize("is_name_indexed", [False, True])
def test_the_users_own_name_brings_no_reminder_and_hides_no_word_of_a_text(db, tmp_path, monkeypatch, is_name_indexed):
    monkeypatch.chdir(folder := repository(tmp_path / "api"))
    git(folder, "config", "user.name", "Someone Else" if is_name_indexed else "Dana Price")
    with Journal(db) as j:
        j.log("Sign tokens with RS256", type="decision", author="Dana Price")
        priced = j.log("A price is whole cents", type="decision", author="Dana Price")["ref"]
    git(folder, "config", "user.name", "Dana Price")
    said = Host("claude", db).prompt("fix the price")
    assert priced in said and "RS256" not in said
