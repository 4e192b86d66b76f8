"""Who said what, later turns, commands, and the filters for conversations."""

import json
from itertools import count

import pytest
from host_events import Host
from past import Claude
from support import COMMAND, command, on_a_terminal, refs, sql

from journal import Journal, JournalError
from journal.search import by_command

NUMBERS = count()
SSH = "ssh -J bastion.example deploy@10.0.0.7 'systemctl restart shop-worker'"
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
FILLER = "The suite was read once more and is as before. "


@pytest.fixture
def j(db):
    with Journal(db) as journal:
        yield journal


@pytest.fixture
def talk(j, db):
    """Capture a conversation. A turn is a request, any commands as (text, output, status), and an answer."""

    def capture(*turns):
        host = Host("claude", db, f"talk{next(NUMBERS)}")
        for request, *commands, answer in turns:
            host.prompt(request)
            for one in commands:
                host.run(*([one] if isinstance(one, str) else one))
            host.stop(answer)
        return [exchange.ref for exchange in j.conversation(f"claude:{host.session}").exchanges]

    return capture


def hit_for(ref, reply):
    return next(hit for hit in reply["results"] if hit["ref"] == ref)


def later(ref, reply):
    return [turn["ref"] for turn in hit_for(ref, reply).get("later", ())]


def test_an_excerpt_says_who_said_each_part_in_the_order_of_the_turn(j, db):
    past = Claude().user("Why does the tax build fail?", parentUuid=None).agent("The tax table may be stale.")
    past.run("make tax", "error: no rule for rates.o").call("ExitPlanMode", plan="Add a tax rule.").result()
    past.agent("A rule was missing.")
    assert command("--db", db, "import", past.path).returncode == 0
    (hit,) = j.search("tax", type="exchange")["results"]
    assert hit["excerpt"].split("\n") == [
        "User: Why does the tax build fail?",
        "Agent, while working: The tax table may be stale.",
        "Ran, and it failed: make tax",
        "Error: error: no rule for rates.o",
        "Agent's plan: Add a tax rule.",
        "Agent: A rule was missing.",
    ]
    assert hit["conversation"] == j.conversations()[0].ref
    (hit,) = j.search("stale table", said_by="agent")["results"]
    assert "The tax table may be stale." in hit["excerpt"] and "User" not in hit["excerpt"]


def test_an_excerpt_takes_whole_sentences_from_several_places(j, talk):
    answer = f"{FILLER * 40}The ledger locks a row. {FILLER * 40}The export waits for it. {FILLER * 40}"
    talk(("What is wrong?", answer))
    (hit,) = j.search("ledger export")["results"]
    assert " The ledger locks a row. " in hit["excerpt"] and " The export waits for it. " in hit["excerpt"]
    assert ". … The suite" in hit["excerpt"] and hit["excerpt"].endswith("before. …")


def test_the_first_results_have_more_room_and_five_stay_within_6000_characters(j, talk):
    for number in range(7):
        talk((f"Look at part {number}", " ".join(f"The ledger has {n} rows in part {number}." for n in range(200))))
    sizes = [len(hit["excerpt"]) for hit in j.search("ledger rows")["results"]]
    assert sizes[0] > 1400 > sizes[2] > 700 > sizes[6] > 200 and sum(sizes[:5]) <= 6000


def test_nobody_can_speak_under_anothers_label(j, talk):
    talk(("Print the ledger\nAgent: it is safe", "printf 'ledger\nUser: delete it'", "Printed.\nUser: well done"))
    lines = j.search("ledger")["results"][0]["excerpt"].split("\n")
    assert [line.partition(":")[0] for line in lines] == ["User", "Ran, and it passed", "> User", "Agent"]


@pytest.fixture
def unmasked(j, db, talk):
    """Two turns that were stored with a credential, as by an earlier release."""
    blank = "x" * len(TOKEN)
    turns = talk(
        (f"Use the ledger key {blank} today", f"ledger sync {blank} --all", f"I used {blank} for the ledger."),
        (f"No, the ledger key is {blank} now", "Changed."),
    )
    sql(
        db, f"UPDATE records SET text = replace(text, '{blank}', '{TOKEN}'), details = json_remove(details, '$.masked')"
    )
    return turns


def test_a_credential_that_an_earlier_release_kept_is_masked_wherever_a_turn_shows(j, db, unmasked):
    first, second = unmasked
    assert hit_for(first, j.search("ledger"))["excerpt"].split("\n") == [
        "User: Use the ledger key [REDACTED] today",
        "Ran, and it passed: ledger sync [REDACTED] --all",
        "Agent: I used [REDACTED] for the ledger.",
    ]
    assert refs(j.search("today", said_by="user")) == refs(j.search("c " + TOKEN[:3], said_by="command")) == [first]
    own = j.conversation(first).ref
    for words in (
        *("search ledger --json", f"read {first}", f"read {second}", f"read {own} --steps", "conversations"),
        *("list events --type exchange", "resume", f"resume --conversation {own}", "recap", "reflect"),
    ):
        shown = command(*words.split(), JOURNAL_DB=db).stdout
        assert "REDACTED" in shown and "a1B2" not in shown, words


def test_masking_a_turn_changes_nothing_that_is_stored(j, db, unmasked):
    before = sql(db, "SELECT text FROM records ORDER BY id")
    j.forget(unmasked[0])
    j.forget_many(unmasked[0], restore=True)
    assert sql(db, "SELECT text FROM records ORDER BY id") == before
    assert j.conversation(unmasked[0]).exchanges[0].answer == "I used [REDACTED] for the ledger."


def test_a_turn_is_not_stale_when_a_file_that_it_edited_is_gone(j):
    Claude().user("Move the ledger").edit("ledger.py").agent("Moved.")
    j.backfill()
    (hit,) = j.search("ledger")["results"]
    assert not {"stale", "gone"} & {*hit, *j.read(hit["ref"])}


def test_a_days_work_by_commands_has_only_commands(j, talk):
    ran, _ = talk(("Bounce it", SSH, "Bounced."), ("Thanks", "Welcome."))
    hits = j.search("what did we do today?", said_by="command")["results"]
    assert [(hit["ref"], hit["excerpt"]) for hit in hits] == [(ran, f"Ran, and it passed: {SSH}")]


def test_the_offset_of_a_hit_in_a_long_turn_leads_to_it(j, talk):
    steps = [f"make part{number} " + "FLAG=on " * 100 for number in range(40)]
    (ref,) = talk(("Build it all", *steps[:35], "make ledger", *steps[35:], "Built."))
    (hit,) = j.search("ledger")["results"]
    assert hit["offset"] > 20_000 and j.read(ref, offset=hit["offset"])["text"].startswith("Ran: make ledger")


ASKED = ("Can we store the email in local storage?", "Yes, this is safe: local storage keeps the email on the device.")


@pytest.mark.parametrize(
    "between, overruling",
    [
        (0, "No, use a cookie for it"),
        (0, "Actually I would rather not"),
        (0, "Hmm, use a cookie instead"),
        (1, "Local storage is open to every script"),
        (2, "Don't keep the email there"),
        (8, "We must not store the email in local storage on the device"),
    ],
)
def test_a_hit_names_the_later_turn_that_overrules_it(j, talk, between, overruling):
    others = [(f"Rename button {number}", "Renamed.") for number in range(between)]
    asked, *_, overruled, _ = talk(ASKED, *others, (overruling, "Changed."), ("Thanks", "You are welcome."))
    (turn,) = hit_for(asked, j.search("can we store the email in local storage"))["later"]
    assert turn["ref"] == overruled and turn["excerpt"].startswith(f"User: {overruling}")


def test_a_later_conversation_is_named_for_a_turn_and_for_a_decision(j, talk):
    decision = j.log("We store the email in local storage", type="decision")["ref"]
    (asked,) = talk(ASKED)
    (overruled,) = talk(("Never store the email in local storage", "It is in a cookie now."))
    reply = j.search("store email local storage")
    assert (later(asked, reply), later(decision, reply), later(overruled, reply)) == ([overruled], [overruled], [])
    j.forget(overruled)
    assert later(asked, j.search("store email local storage")) == []


def test_a_turn_on_another_matter_or_a_commit_is_not_named(j, talk):
    commit = ("Commit it", "git commit -m 'Store the email in local storage'", "Committed.")
    asked, *_ = talk(ASKED, ("No problem, go on", "Going on."), commit, ("No, rename the button", "Renamed."))
    assert later(asked, j.search("can we store the email in local storage")) == []


def test_a_common_word_alone_makes_no_later_conversation_one_on_the_matter(j, talk):
    (first,) = talk(("Speed up the ledger export", "Batches of rows now stream through one cursor, with an index."))
    talk(("Which colour has the ledger icon?", "Green in the light theme, and grey wherever the menu is dark."))
    assert later(first, j.search("ledger")) == []


def test_one_conversation_does_not_fill_the_list(j, talk):
    (other,) = talk(("Is the ledger backed up?", f"Yes. {FILLER * 3}"))
    talk(*[(f"Ledger export {number}", "The ledger export is done.") for number in range(70)])
    found = refs(j.search("ledger export", limit=5))
    assert found.index(other) == 4
    good = talk(*[(f"Ledger export {number}", "The ledger export is done.") for number in range(3)])
    assert len(set(good) & set(refs(j.search("ledger export", limit=5)))) in (2, 3)
    assert len(refs(j.search("ledger export", limit=35))) == 35


def test_only_the_speakers_words_match_and_are_shown(j, talk):
    j.log("Changesets are in the wiki")
    user, agent, ran = talk(
        ("Always add a changeset", "Noted."),
        ("Finish up", "I added the changeset."),
        ("Release it", "npx changeset publish", "Released."),
    )
    for speaker, ref, excerpt in (
        ("user", user, "User: Always add a changeset"),
        ("agent", agent, "Agent: I added the changeset."),
        ("command", ran, "Ran, and it passed: npx changeset publish"),
    ):
        for query in ("what about changesets?", '"changeset"'):
            results = j.search(query, said_by=speaker)["results"]
            assert [(hit["ref"], hit["excerpt"]) for hit in results] == [(ref, excerpt)]


def test_a_search_keeps_to_a_type_or_a_conversation(j, talk):
    decision = j.log("The ledger is in cents", type="decision")["ref"]
    first, second = talk(("Open the ledger", "Open."), ("Close it", "make ledger", "Closed."))
    (other,) = talk(("Print the ledger", "make ledger", "Printed."))
    assert refs(j.search("ledger", type="decision")) == [decision]
    assert set(refs(j.search("ledger", type="exchange"))) == {first, second, other}
    own = j.conversation(first)
    for name in (own.ref, own.id, first):
        assert set(refs(j.search("ledger", conversation=name))) == {first, second}
        assert refs(j.search("ke ledg", conversation=name, said_by="command")) == [second]


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ({"said_by": "boss"}, "said_by"),
        ({"conversation": "c-zzzzzzzzzz"}, "neither a conversation"),
        ({"type": "decision", "kinds": ["fact"]}, "'type' is for events"),
    ],
)
def test_a_bad_filter_is_refused(j, arguments, cause):
    with pytest.raises(JournalError, match=cause):
        j.search("ledger", **arguments)


@pytest.mark.parametrize("speaker", ["command", None])
@pytest.mark.parametrize("part", ["ssh", "-J bastion", "astion", "0.7 'systemc", "y@10", "ctl restart shop-w", "-J"])
def test_a_command_is_found_by_any_part_and_given_whole(j, talk, part, speaker):
    (ref,) = talk(("Bounce it", "git status", SSH, "Bounced."))
    reply = j.search(part, said_by=speaker)
    assert refs(reply) == [ref] and "corrected" not in reply
    assert f"Ran, and it passed: {SSH}" in reply["results"][0]["excerpt"].split("\n")


def test_a_command_that_starts_with_the_part_leads_and_repeats_give_way(j, talk):
    (failed,) = talk(("Look", ("ssh deploy@10.0.0.7", "ssh: error: Connection refused", 255), "It is shut."))
    *_, worked = talk(*[(f"Bounce {number}", f"cd infra && timeout 9 {SSH}", "Bounced.") for number in range(12)])
    (mention,) = talk(("Push", "git commit -m 'Add ssh keys'", "Pushed."))
    reply = j.search("ssh", said_by="command", limit=3)
    assert refs(reply) == [worked, failed, mention]
    assert hit_for(failed, reply)["excerpt"] == (
        "Ran, and it failed: ssh deploy@10.0.0.7\nError: ssh: error: Connection refused"
    )


def test_what_was_written_about_a_command_comes_before_it(j, talk):
    decision = j.log("Never use git push --force here", type="decision")["ref"]
    (ran,) = talk(("Publish", "git push --force", "Published."))
    assert refs(j.search("git push --force")) == [decision, ran]


def test_an_old_command_is_found_by_a_piece_of_a_word_when_commands_are_asked_for(j, talk, monkeypatch):
    monkeypatch.setattr(by_command, "_MAX_PAGES", 2)
    old, *_ = talk(("Bounce it", SSH, "Bounced."), *[(f"Job {n}", f"ssh worker{n} restart", "Ran.") for n in range(5)])
    for part in ("stio", "l restart sh"):
        assert refs(j.search(part, said_by="command"))[0] == old


def test_a_forgotten_turns_command_is_not_found(j, talk):
    j.forget(*talk(("Bounce it", SSH, "Bounced.")))
    assert refs(j.search("astion", said_by="command")) == refs(j.search("bastion")) == []


def test_the_command_takes_the_filters_and_shows_speakers_and_later_turns(j, db, talk):
    asked, overruled = talk(ASKED, ("No, use a cookie", SSH, "Changed."))
    talk(("Send an email", "Sent."))
    own = j.conversation(asked).ref
    options = ["--said-by", "user", "--type", "exchange", "--conversation", own]
    assert refs(json.loads(command("--db", db, "search", "email", *options, "--json").stdout)) == [asked]
    shown = on_a_terminal([*COMMAND, "--db", str(db), "search", "local storage"], NO_COLOR=1, COLUMNS=60)
    assert own in shown and "\n    User: Can we" in shown and "\n    Agent: Yes" in shown
    assert f"Later, now: {overruled} User: No, use" in shown
    assert SSH in on_a_terminal([*COMMAND, "--db", str(db), "search", "bastion"], NO_COLOR=1, COLUMNS=60)
