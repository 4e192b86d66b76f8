"""Which prompts bring a record and which bring silence, in a small journal and a large one. Model-labelled."""

import random

import pytest
from host_events import Host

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
