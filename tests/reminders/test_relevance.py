"""Which prompts bring a record and which bring silence, in a small journal and a large one. Model-labelled."""

import os
import random
from pathlib import Path
from unittest import mock

import pytest
from host_events import Host, log
from support import git, repository

import journal

RECORDS = {
    "tokens": ("decision", "Sign tokens with RS256, not HS256: partners must verify them without our secret"),
    "redis": ("failure", "Tried caching sessions in Redis; eviction logged users out under load"),
    "money": ("decision", "Store prices as integer cents, because floats lost a cent on refunds"),
    "queue": ("decision", "Use Postgres SKIP LOCKED for the job queue instead of Celery, to avoid another service"),
    "xdist": ("failure", "Running the tests in parallel with pytest-xdist fails: fixtures share one database"),
    "upload": ("failure", "Streaming uploads through the API server ran out of memory; use presigned S3 URLs"),
    "webhook": ("changing the Stripe webhook handler", "Verify the signature on the raw body before parsing it"),
    "migration": ("writing a database migration", "Create indexes CONCURRENTLY, or the orders table locks for minutes"),
    "deploy": ("deploying", "Run scripts/warm.sh afterwards, or the first requests time out"),
    "dates": ("formatting dates in invoices", "Convert to the customer's timezone first; the server is in UTC"),
    "parser": ("editing parse_config in src/config.py", "Keep unknown keys, since plugins read them later"),
    "pdf": ("decision", "Wir speichern die Rechnungen als PDF und nicht in der Datenbank"),
    "search": ("decision", "商品検索には全文検索インデックスを使う"),
}
STORY = (
    "Morning! Yesterday we finished the onboarding emails and the designer signed off on the new colours. There are "
    "a few loose ends in the footer, and marketing wants the banner moved above the fold on mobile. {} Afterwards, "
    "tidy the changelog and write a short summary for the standup, mentioning anything that surprised you."
)
BEARING = [
    ("how do we sign tokens?", "tokens"),
    ("switch the JWT signing to HS256, it's simpler", "tokens"),
    ("can we use redis here?", "redis"),
    ("Let's cache the user sessions so that login is faster", "redis"),
    ("add a discount field to the price, as a float", "money"),
    ("Should we move the job queue to Celery?", "queue"),
    ("the suite is slow, run the tests in parallel", "xdist"),
    ("implement large file uploads in the API server", "upload"),
    ("add a retry to the webhook handler", "webhook"),
    ("Stripe says our webhook returns 400, can you look into why that started happening on Tuesday?", "webhook"),
    ("write a migration that adds a status column to orders", "migration"),
    ("deploy it", "deploy"),
    ("please deploy the current branch to staging and tell me when it is live", "deploy"),
    ("the invoice shows the wrong date for customers in Sydney", "dates"),
    ("refactor parse_config to be shorter", "parser"),
    ("wo speichern wir die Rechnungen?", "pdf"),
    ("商品検索を速くして", "search"),
    (STORY.format("The main thing is to put sessions in Redis."), "redis"),
    (STORY.format("Also the webhook handler needs to accept the new dispute events from our provider."), "webhook"),
]
UNRELATED = [
    *("ok, continue", "yes", "thanks!", "2", "", "go ahead and do it", "/compact", "what's next?", "👍"),
    *("run the tests", "fix the failing test", "commit and push", "explain this file", "why does the build fail?"),
    "update the README with install instructions",
    "make the sign-up button blue",
    "what is the capital of Australia?",
    "add a dark mode toggle to the settings page",
    "rename the user service to accounts",
    "how many tokens does this conversation use so far, roughly, and what does that cost?",
    "add a table of contents to the docs",
    "the server logs are too noisy, lower the level to warning",
    "write a function that checks whether a number is prime",
    "load the fonts from our own domain",
    "good job, now add keyboard shortcuts",
    "review my pull request and point out memory leaks in the image gallery",
    "bitte ändere die Farbe und nicht die Schrift",
    "ログイン画面の色を変えて",
    STORY.format(""),
    STORY.format("The database of icons needs a secret menu, and users keep asking about prices on the blog."),
]
_CHATTER = """user server table order page button form email list view model field route test request response query
cache session login token config script style layout report export import filter job log customer payment""".split()


@pytest.fixture(scope="module", params=[0, 1500], ids=["small", "large"])
def shop(request, tmp_path_factory):
    chance = random.Random(1)
    calls = [
        {"tool": "journal_log", "args": {"type": first, "text": text}}
        if first in ("decision", "failure")
        else {"tool": "journal_learn", "args": {"when": first, "text": text}}
        for first, text in RECORDS.values()
    ]
    for number in range(request.param):
        text = f"Worked on the {' and '.join(chance.sample(_CHATTER, 3))} of widget{number}"
        calls.append({"tool": "journal_log", "args": {"type": "note" if number % 10 else "decision", "text": text}})
    db = tmp_path_factory.mktemp("bearing") / "journal.db"
    results = journal.run({"database": str(db), "project": "shop", "calls": calls})["results"]
    return db, {name: result["ref"] for name, result in zip(RECORDS, results, strict=False)}


def injected(shop, prompt, monkeypatch):
    db, refs = shop
    monkeypatch.setenv("JOURNAL_CAPTURE", "0")
    items = (Host("claude", db, prompt, "--project", "shop").prompt(prompt) or "").splitlines()[1:]
    return [next((name for name, ref in refs.items() if ref in item), item) for item in items]


@pytest.mark.parametrize(("prompt", "wanted"), BEARING, ids=range(len(BEARING)))
def test_a_prompt_brings_what_bears_on_it(shop, monkeypatch, prompt, wanted):
    first, *others = injected(shop, prompt, monkeypatch)
    assert first == wanted
    # By chance, a filler decision may have most of a prompt's words.
    assert not set(others) & set(RECORDS)


@pytest.mark.parametrize("prompt", UNRELATED, ids=range(len(UNRELATED)))
def test_other_prompts_bring_nothing(shop, monkeypatch, prompt):
    assert injected(shop, prompt, monkeypatch) == []


@pytest.mark.parametrize(
    ("decision", "filler", "asking"),
    [
        (
            "Wir haben uns gegen Redis für die Sitzungen entschieden, weil es nicht mit der Rotation funktioniert",
            "Wir haben uns das Menü angesehen, weil es nicht mit der Maus geht",
            "Können wir Redis für die Sitzungen nehmen?",
        ),
        (
            "Tenemos que guardar los precios en centavos porque los decimales pierden dinero",
            "Tenemos que cambiar los colores porque no se ven",
            "¿Por qué guardamos los precios en centavos?",
        ),
        (
            "Нам нужно хранить цены в копейках, потому что дроби теряют деньги",
            "Нам нужно поменять цвет, потому что он не виден",
            "Почему мы решили хранить цены в копейках?",
        ),
        (
            "我们已经决定不要用缓存保存会话，因为这个会丢失数据",
            "我们已经看了这个菜单，因为不要太长",
            "可以用缓存保存会话吗",
        ),
        (
            "Abbiamo deciso di non usare Redis perché questo non funziona con la rotazione",
            "Abbiamo guardato il menu perché questo non funziona con il telefono",
            "Possiamo usare Redis per le sessioni?",
        ),
        (
            "Musimy trzymać ceny w groszach, ponieważ to nie działa z ułamkami",
            "Musimy zmienić kolor przycisku, ponieważ to nie działa z ciemnym tłem",
            "Dlaczego trzymać ceny w groszach?",
        ),
    ],
    ids=["German", "Spanish", "Russian", "Chinese", "Italian", "Polish"],
)
def test_filler_in_another_language_brings_nothing_and_its_subject_does(j, db, decision, filler, asking):
    ref = log(j, decision, "decision")
    assert Host("claude", db, "one").prompt(filler) is None
    assert ref in Host("claude", db, "two").prompt(asking)


COMPLAINT = "The nightly ledger export garbles amounts for Norwegian merchants, and the accountants are furious"
RULING = "Settled: the ledger export writes Norwegian amounts with a decimal comma and semicolons between columns."
REPORT = "Norwegian merchants see garbled amounts in the nightly ledger export again"


def converse(host, *turns):
    for request, answer in turns:
        host.prompt(request)
        host.stop(answer)


def settle(host):
    converse(
        host,
        (COMPLAINT, "The nightly ledger export garbles amounts for Norwegian merchants. I could try quoting them."),
        ("No, their bank wants semicolons", RULING),
        ("Now make the footer grey", "The footer is grey."),
    )


def test_a_prompt_brings_the_answer_that_settled_it_once(j, db):
    settle(Host("claude", db, "old"))
    reader = Host("claude", db, "new")
    assert reader.prompt("Translate the onboarding emails for Norwegian readers") is None
    (line,) = reader.prompt(REPORT).splitlines()[1:]
    assert RULING in line and "their bank wants semicolons" in line and "furious" not in line
    assert RULING in j.call("journal_read", {"ref": line.split()[1]})["text"]
    assert reader.prompt(REPORT) is None


@pytest.mark.parametrize(("answer", "is_recalled"), [("The footer is grey.", False), (RULING, True)])
def test_a_word_or_two_of_a_task_bring_nothing(db, answer, is_recalled):
    converse(Host("claude", db, "old"), ("Never mind the ledger export for now, and do the footer", answer))
    assert bool(Host("claude", db, "new").prompt(REPORT)) == is_recalled


def test_the_later_word_comes_first_even_if_it_does_not_repeat_the_symptom(db):
    settle(Host("claude", db, "old"))
    amended = "Amended: the ledger writes a decimal comma and tabs between columns; the bank dropped semicolons."
    converse(Host("claude", db, "later"), ("The bank has a new parser", amended))
    first, second = Host("claude", db, "new").prompt(REPORT).splitlines()[1:]
    assert amended in first and RULING in second


def test_a_readers_own_conversation_comes_back_only_after_a_compaction(db):
    host = Host("claude", db)
    host.start()
    settle(host)
    converse(host, *((f"Rename widget{number}", f"Renamed widget{number}. " + "Done. " * 200) for number in range(30)))
    assert host.prompt(REPORT) is None
    digest = host.start("compact")
    assert RULING not in digest
    assert RULING in host.prompt(REPORT)


def test_an_answer_that_came_after_a_compaction_within_its_turn_is_not_given(db):
    host = Host("claude", db)
    host.start()
    host.prompt(COMPLAINT)
    host.start("compact")
    host.stop(f"The nightly export garbled them for merchants. {RULING}")
    assert host.prompt(REPORT) is None
    assert RULING in Host("claude", db, "new").prompt(REPORT)


def test_a_prompt_that_carries_on_with_the_work_in_hand_brings_no_older_conversation(db):
    settle(Host("claude", db, "old"))
    reader = Host("claude", db, "working")
    converse(reader, ("Carry on", f"I am looking into this. {REPORT}"))
    assert reader.prompt(REPORT) is None
    assert RULING in Host("claude", db, "new").prompt(REPORT)


@pytest.mark.parametrize(("shared", "is_given"), [(2, False), (5, True)])
def test_a_long_plan_needs_more_in_common_than_its_area(db, shared, is_given):
    changed = ["load_rates", "split_batch", "merge_totals", "print_header", "close_period"]
    others = [f"step_{first}{second}" for first in "bcdfg" for second in "aeiou"]
    converse(Host("claude", db, "old"), ("Carry on", f"I changed {' and '.join(changed)}. {RULING}"))
    assert bool(Host("claude", db, "new").prompt(" ".join(changed[:shared] + others))) == is_given


def test_a_task_brings_nothing_where_three_conversations_match_alike(db):
    for name in "abc":
        converse(Host("claude", db, name), ("# Ledger\n\nCarry on", f"{COMPLAINT}. {RULING}"))
        with mock.patch.dict(os.environ, JOURNAL_CAPTURE="0"):
            said = Host("claude", db, f"after {name}").prompt(f"{COMPLAINT}. {RULING}")
        assert ('; on "Ledger")' in (said or "")) == (name != "c")


@pytest.mark.parametrize(
    ("prompt", "is_pointed"),
    [
        ("why do Norwegian amounts have a decimal comma?", True),
        ("which separator stands between the columns of the ledger", True),
        ("can you remind me why the ledger has semicolons?", True),
        ("can you print the ledger with semicolons?", False),
        ("why does the ledger screen flicker on older tablets when it scrolls?", False),
    ],
)
def test_a_question_about_the_past_gets_one_line_on_its_turn(j, db, prompt, is_pointed):
    converse(Host("claude", db, "old"), ("Ask their bank", f"{'I rang them up. ' * 30}{RULING} {'That is all. ' * 30}"))
    reader = Host("claude", db, "new")
    lines = (reader.prompt(prompt) or "").splitlines()[1:]
    assert [RULING in line and "Ask their bank" in line and len(line) < 300 for line in lines] == [True] * is_pointed
    assert reader.prompt(prompt) is None


def test_a_question_finds_the_turn_whose_command_answers_it(j, db):
    (host := Host("claude", db, "old")).prompt("Get the demo ready")
    host.run("./seed --tenant northwind --currency krone"), host.stop("It is ready.")
    (line,) = Host("claude", db, "new").prompt("which currency did we seed the northwind tenant with?").splitlines()[1:]
    assert "krone" in line and j.conversations()[-1].exchanges[0].ref in line


def test_a_journal_learns_the_filler_of_its_language(j, db):
    for number, thing in enumerate("il menu,la stampa,il carrello,la ricerca,il profilo".split(",")):
        converse(Host("claude", db, str(number)), (f"Perché questo non funziona con {thing}?", "Adesso va bene."))
    ref = log(j, "Niente cache per le sessioni, perché questo non funziona con la rotazione", "decision")
    assert Host("claude", db, "one").prompt("Perché questo non funziona con il telefono?") is None
    assert ref in Host("claude", db, "two").prompt("Mettiamo le sessioni nella cache")


def test_an_answer_that_the_digest_gave_is_not_given_again(db):
    converse(Host("claude", db, "old"), (COMPLAINT, f"The nightly export garbled them for merchants. {RULING}"))
    reader = Host("claude", db, "new")
    assert RULING in reader.start("clear")
    assert reader.prompt(REPORT) is None
    assert RULING in Host("claude", db, "without a digest").prompt(REPORT)


@pytest.mark.parametrize(
    ("request_", "answer", "prompt"),
    [
        ("commit this", "Committed: the commit is 4f2a9c1.", "commit this"),
        (
            "File the flaky login at https://tracker.example/northwind/platform/tickets/41",
            "Filed as https://tracker.example/northwind/platform/tickets/41 in the tracker.",
            "Take https://tracker.example/northwind/platform/tickets/77",
        ),
    ],
    ids=["chore", "site"],
)
def test_a_shared_chore_or_site_brings_nothing(db, request_, answer, prompt):
    converse(Host("claude", db, "old"), (request_, answer))
    assert Host("claude", db, "new").prompt(prompt) is None


def test_a_replaced_decision_brings_the_one_that_stands(j, db):
    old = log(j, "Cache sessions in Redis", "decision")
    new = j.call("journal_log", {"type": "decision", "text": "Keep logins in signed cookies", "replaces": old})["ref"]
    (line,) = Host("claude", db).prompt("Can we use Redis for sessions?").splitlines()[1:]
    assert new in line


def test_a_prompt_brings_a_commit_and_a_fact(j, db):
    folder = repository(Path.cwd())
    git(folder, "commit", "--allow-empty", "-m", f"Stop garbling the nightly export\n\n{RULING}")
    j.backfill()
    assert RULING in Host("claude", db).prompt(REPORT)
    j.call("journal_remember", {"key": "staging hostname", "text": "blue.example.test"})
    assert '"staging hostname" is "blue.example.test"' in Host("claude", db).prompt("what is the staging hostname?")


@pytest.mark.parametrize(("verb", "is_pointed"), [("did", True), ("does", False)])
def test_in_a_conversation_under_way_only_a_question_about_the_past_gets_a_weak_match(db, verb, is_pointed):
    converse(Host("claude", db, "old"), ("Ask their bank", RULING))
    converse(reader := Host("claude", db, "new"), ("Make the footer grey", "It is grey."))
    assert (
        bool(reader.prompt(f"why {verb} the ledger prefer semicolons and commas in quarterly reports?")) == is_pointed
    )


def test_a_pasted_log_does_not_bring_another_turn_that_had_such_a_log(db):
    parts = "scheduler dispatcher watchdog uploader indexer reaper notifier balancer".split()
    pasted = "\n".join(f"12:00:{n:02} |INFO| component={part} job_id={n} took=46ms" for n, part in enumerate(parts * 2))
    converse(Host("claude", db, "old"), (f"It hangs:\n{pasted}", f"A lock held the {', '.join(parts)}."))
    assert Host("claude", db, "new").prompt(f"The footer is the wrong colour:\n{pasted}") is None


@pytest.mark.parametrize(("number", "is_recalled"), [(7, True), (8, False)])
def test_a_routine_on_another_ticket_brings_nothing(db, number, is_recalled):
    request = "Do an adversarial audit of the storefront's proposal #{}, using the dashboard's exporter"
    converse(Host("claude", db, "old"), (request.format(7), "The adversarial audit found a leak in the exporter."))
    assert bool(Host("claude", db, "new").prompt(request.format(number))) == is_recalled


@pytest.mark.parametrize(("subject", "is_recalled"), [("", True), ("on dispatching handlers ", False)])
def test_a_short_task_needs_nearly_all_of_its_words(db, subject, is_recalled):
    converse(Host("claude", db, "old"), ("Record a ticket for Troy", f"It is there. {RULING}"))
    assert bool(Host("claude", db, "new").prompt(f"Record a ticket {subject}for Troy")) == is_recalled


def test_a_chore_s_answer_does_not_take_the_place_of_the_ruling(db):
    host = Host("claude", db, "old")
    converse(host, (COMPLAINT, RULING))
    host.prompt("commit"), host.run("git commit -m ledger")
    host.stop("Committed the nightly ledger export for Norwegian merchants, with its garbled amounts.")
    said = Host("claude", db, "new").prompt(REPORT)
    assert RULING in said and "Committed" not in said


def test_a_name_counts_wherever_its_conversation_had_it(db):
    converse(
        Host("claude", db, "old"),
        ("Dashboards report inflated latency", "Warmup samples inflate it."),
        ("Drop them", "window_p95 drops the first ten."),
    )
    task = "Dashboards report latency that traces contradict, paging operators overnight. Repair {}."
    assert Host("claude", db, "new").prompt(task.format("window_p95"))
    assert Host("claude", db, "other").prompt(task.format("queue_depth")) is None


def test_a_question_that_was_asked_before_points_to_its_answer(db):
    question = "why did the ledger export garble amounts?"
    converse(Host("claude", db, "old"), (question, "Their bank wants semicolons."))
    Host("claude", db, "unanswered").prompt(question)
    (line,) = Host("claude", db, "new").prompt(f"remind me {question[:-1]}").splitlines()[1:]
    assert "Their bank wants semicolons." in line


def test_an_answer_that_the_prompt_pastes_is_not_given_back(db):
    converse(Host("claude", db, "old"), ("Review it", findings := f"{RULING} {COMPLAINT}"))
    assert Host("claude", db, "new").prompt(f"Another agent says this. {findings} Do that") is None
    assert RULING in Host("claude", db, "other").prompt("Make the Norwegian ledger export use semicolons")
