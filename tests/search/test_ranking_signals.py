"""For each weight in search/weights.py, a small case that is ranked wrongly without it.

A case takes fixtures, writes its records, and returns a query, the record that should rank higher, and its rival.
Ties go to the newer record, so the rival is written last.
"""

from inspect import signature
from itertools import count
from pathlib import Path

import pytest
from host_events import Host, captured
from support import git, refs, repository

from journal.search import weights

pytestmark = pytest.mark.bare

CASES = []
SESSION_NUMBERS = count()
# A query with this many more words is taken as pasted.
PASTED = " ".join(f"frame{number}" for number in range(30))


def needs(weight, neutral):
    """Register a case that the weight decides. At its `neutral` value, the weight has no effect."""

    def register(case):
        CASES.append(pytest.param(case, weight, neutral, id=f"{weight}-{case.__name__}"))
        return case

    return register


def alone(j, text, **more):
    """Log an event in a session of its own, so that it has no neighbours."""
    return j.log(text, session=f"s{next(SESSION_NUMBERS)}", **more)["ref"]


def conversation(j, session, *texts, **more):
    return [j.log(text, session=session, **more)["ref"] for text in texts]


def talk(j, db, *prompts):
    """Capture a new conversation of these prompts, and return the refs of its exchanges."""
    host = Host("claude", db, f"c{next(SESSION_NUMBERS)}")
    for prompt in prompts:
        host.prompt(prompt)
        host.stop("Done")
    return [exchange["ref"] for exchange in captured(j, "exchange")[: len(prompts)]][::-1]


def filler(repeats):
    return " ".join(["and so on"] * repeats)


@needs("K1", 0)
def a_repeated_word_counts_more(j):
    return "ferry", alone(j, "ferry ferry ferry late"), alone(j, "ferry bus tram late")


@needs("K1", 1e9)
def repeats_count_less_than_another_word(j):
    both = alone(j, f"ferry {filler(2)} timetable")
    alone(j, f"timetable {filler(2)} lost")
    return "ferry timetable", both, alone(j, f"ferry ferry ferry ferry ferry {filler(1)}")


@needs("B", 0)
def a_shorter_text_wins(j):
    return "ferry", alone(j, "ferry late"), alone(j, f"ferry late {filler(10)}")


@needs("VARIANT", 1)
def the_word_as_typed_beats_its_abbreviation_in_a_shorter_text(j):
    typed = alone(j, "the database is slow at night again")
    # Among enough other records, a word is almost as rare with its abbreviation as without.
    conversation(j, "other", *["nothing new to report"] * 40)
    return "database slow under heavy load", typed, alone(j, "the db is slow")


@needs("INCIDENTAL", 1)
def a_light_verb_counts_less_than_the_topic(j):
    return "use redis", alone(j, "redis went down"), alone(j, "use the stairs")


@needs("SYNONYM", 0)
def a_word_of_like_meaning_counts(j):
    return "remove the ferry", alone(j, "ferry deleted today"), alone(j, "ferry painted red")


@needs("SYNONYM", 10)
def the_word_as_typed_beats_all_its_synonyms(j):
    conversation(j, "other", *["nothing new to report"] * 10)
    typed = alone(j, f"ferry {filler(2)} removed")
    return "when was the old red ferry removed?", typed, alone(j, f"ferry {filler(1)} deleted, dropped, erased")


@needs("BREADTH", 0)
def an_exchange_with_more_of_the_question_beats_one_with_its_rarest_word(j, db):
    conversation(j, "other", *["ferry", "harbour"] * 2, *["nothing new to report"] * 20)
    return "ferry harbour walrus", *talk(j, db, "ferry and so on, harbour"), *talk(j, db, "walrus walrus walrus")


@needs("EARLIER", 0)
def an_exchange_borrows_the_topic_of_one_shortly_before(j, db):
    _, _, soon, *_, late = talk(j, db, "which ferry?", "hm", "noon, I think", "yes", "no", "well", "noon, I hope")
    return "ferry noon", soon, late


@needs("SESSION", 0)
def a_conversation_about_the_topic_lifts_its_exchanges(j, db):
    *_, last = talk(j, db, "ferry late today", "ferry full tonight", "ferry sank overnight")
    (lone,) = talk(j, db, "ferry left early")
    return "ferry timetable", last, lone


@needs("ASKING", 1)
def a_word_of_asking_counts_less_than_the_topic(j):
    return "what did we say about the ferry?", alone(j, "ferry late"), alone(j, "say cheese")


@needs("STEP", 1)
def what_was_said_beats_a_step(j, db):
    (said,) = talk(j, db, "ferry late")
    host = Host("claude", db)
    host.prompt("Go on")
    host.run("ferry")
    return "ferry", said, captured(j, "exchange")[0]["ref"]


@needs("SUBAGENT", 1)
def an_exchange_beats_a_subagents_report(j, db):
    (exchange,) = talk(j, db, "the ferry is late")
    Host("claude", db).send("SubagentStop", agent_type="Explore", last_assistant_message="the ferry is late")
    return "ferry", exchange, captured(j, "subagent")[0]["ref"]


@needs("BARE_COMMIT", 1)
def a_commit_that_gives_a_reason_beats_a_bare_subject(j):
    folder = repository(Path.cwd())
    for message in (f"Take the ferry\n\nThe bridge is shut in winter, {filler(5)}", "Book the ferry"):
        git(folder, "commit", "--allow-empty", "-m", message)
    j.backfill()
    return "ferry", *(refs(j.search(word))[0] for word in ("bridge", "book"))


@needs("REPEATS", 0)
def a_pasted_text_is_about_what_it_repeats(j):
    return f"Traceback\n{PASTED} socket socket socket parser", alone(j, "socket closed"), alone(j, "parser closed")


@needs("FIRST_LINE", 1)
def a_pasted_text_is_about_its_first_line(j):
    return f"socket\n{PASTED} parser", alone(j, "socket closed"), alone(j, "parser closed")


@needs("LABEL", 0)
def a_tag_beats_the_same_word_in_the_text(j):
    return "ferry", alone(j, "harbour closed", tags=["ferry"]), alone(j, "ferry closed", tags=["harbour"])


@needs("PROXIMITY", 0)
def words_that_stand_together_win(j):
    return "pool connection", alone(j, f"connection pool {filler(3)}"), alone(j, f"connection {filler(3)} pool")


@needs("OTHER_PASSAGE", 0)
def a_long_query_counts_words_in_another_passage(j):
    start = f"{PASTED} {filler(150)}"
    return f"{PASTED} socket", alone(j, f"{start} socket"), alone(j, f"{start} parser")


@needs("LONG_TEXT", 0)
def a_long_log_counts_less_for_the_same_passage(j):
    short = j.save("monday", f"ferry {filler(150)}")["ref"]
    return "ferry", short, j.save("friday", f"ferry {filler(1500)}")["ref"]


@needs("LONG_EXCHANGE", 0)
def a_long_exchange_counts_less_for_the_same_passage(j, db):
    return "ferry", *(talk(j, db, f"ferry {filler(repeats)}")[0] for repeats in (150, 1500))


@needs("LITERAL", 0)
def an_identifier_in_a_question_prefers_its_own_spelling(j):
    return "who calls getUserId", alone(j, "getUserId is slow"), alone(j, "get_user_id is slow")


@needs("SESSION", 0)
def a_session_about_the_topic_lifts_its_events(j):
    first, *_ = conversation(j, "trip", "ferry late", "ferry full today", "ferry sank overnight", type="milestone")
    return "ferry", first, alone(j, "ferry late", type="milestone")


@needs("FIRST_MENTION", 0)
def the_first_note_on_a_topic_wins(j):
    return "ferry", *conversation(j, "trip", "ferry late today", "ferry full tonight")


@needs("PREVIOUS", 0)
def an_answer_borrows_the_words_of_its_question(j):
    _, answer, *_, remark = conversation(
        j, "trip", "which ferry?", "noon, I think", "hm", "yes", "noon, I hope", type="milestone"
    )
    return "ferry noon", answer, remark


@needs("NEARBY", 0)
def an_event_borrows_the_words_of_a_later_one(j):
    near, *_, remark = conversation(
        j, "trip", "noon, I think", "the ferry", "hm", "yes", "noon, I hope", type="milestone"
    )
    return "ferry noon", near, remark


@needs("AUTHOR", 0)
def a_named_author_beats_a_mention_of_the_name(j):
    own = alone(j, "ferry late", author="reviewer", tags=["planner"])
    return "ferry reviewer", own, alone(j, "ferry late", author="planner", tags=["reviewer"])


@needs("PERIOD", 0)
def the_named_time_wins(j):
    return "ferry in March", alone(j, "ferry late", at="2025-03-10"), alone(j, "ferry late", at="2025-09-10")


@needs("DELIBERATE", 1)
def a_fact_beats_a_todo(j):
    return "ferry", j.remember("route", "take the ferry")["ref"], j.todo("route", details="take the ferry")["ref"]


@needs("AUTOMATIC", 1)
def a_written_note_beats_a_whole_conversation_on_its_topic(j, db):
    note = alone(j, "the ferry timetable is deleted")
    *_, last = talk(j, db, *(f"the ferry timetable is deleted {when}" for when in ("now", "again", "too")))
    return "did we remove the ferry timetable?", note, last


@needs("OTHER_PROJECT", 1)
def the_projects_own_fact_beats_a_global_one(j):
    return "ferry", j.remember("route", "by ferry")["ref"], j.remember("trip", "by ferry", scope="global")["ref"]


@needs("INACTIVE", 1)
def an_open_todo_beats_a_completed_one(j):
    return "ferry", j.todo("Book the ferry")["ref"], j.todo("Paint the ferry", status="completed")["ref"]


@needs("TRUST", 0)
def a_lesson_that_worked_wins(j):
    proven = j.learn("Book the ferry", "leaving", scope="project")["ref"]
    for _ in range(5):
        j.outcome("success", refs=[proven])
    return "ferry", proven, j.learn("Skip the ferry", "arriving", scope="project")["ref"]


def is_ranked_higher(j, query, better, rival):
    found = refs(j.search(query, limit=50))
    return found.index(better) < found.index(rival)


@pytest.mark.parametrize(("case", "weight", "neutral"), CASES)
def test_the_weight_decides_its_case(j, monkeypatch, request, case, weight, neutral):
    query, better, rival = case(*map(request.getfixturevalue, signature(case).parameters))
    assert is_ranked_higher(j, query, better, rival)
    monkeypatch.setattr(weights, weight, neutral)
    assert not is_ranked_higher(j, query, better, rival), "another signal decides this case"


def test_every_weight_has_a_case():
    assert {case.values[1] for case in CASES} == {name for name in vars(weights) if name.isupper()}
