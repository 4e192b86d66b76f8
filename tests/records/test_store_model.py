"""The store against a model simple enough to be plainly right."""

import tempfile
from pathlib import Path

import stress
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from support import refs, refused

import journal
from journal import Journal

# Unlike one another, and too short for spelling correction, which would take most of the test's time.
WORDS = ("yak", "fig", "gem", "owl", "zip")
KINDS = ("event", "fact", "todo", "document")
texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(" ".join)
names = st.sampled_from(("k1", "k2"))
picks = st.integers(0, 50)
has_records = precondition(lambda machine: machine.records)


class Store(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name) / "journal.db"
        # Two connections take turns, so that nothing depends on what one of them remembers.
        self.j, self.other = (Journal(self.path, project="shop") for _ in range(2))
        # By ref: kind, name, texts (the last is current), forgotten, and for a todo done and after.
        self.records = {}

    def teardown(self):
        with self.folder, self.j, self.other:
            stress.assert_sound(self.path)

    def pick(self, choice):
        return list(self.records)[choice % len(self.records)]

    def visible(self, *kinds):
        return {ref: one for ref, one in self.records.items() if one["kind"] in kinds and not one["forgotten"]}

    def stored(self, reply, kind, text, name=None, **fields):
        same_name = [ref for ref, one in self.records.items() if name and (one["kind"], one["name"]) == (kind, name)]
        assert same_name == [reply["ref"]] or (not same_name and reply["ref"] not in self.records)
        record = self.records.setdefault(reply["ref"], {"kind": kind, "name": name, "texts": [], "forgotten": False})
        if record["forgotten"] or record["texts"][-1:] != [text]:
            record["texts"].append(text)
        record.update(forgotten=False, **fields)

    @rule(text=texts)
    def log(self, text):
        self.stored(self.j.log(text, session="s1"), "event", text)

    @rule(key=names, text=texts)
    def remember(self, key, text):
        self.stored(self.j.remember(key, text), "fact", text, key)

    @rule(name=names, text=texts, long=st.booleans())
    def save(self, name, text, long):
        text = ". " * 33_000 * long + text
        self.stored(self.j.save(name, text), "document", text, name)

    @rule(text=texts, choice=picks)
    def add_todo(self, text, choice):
        after = list(self.visible("todo"))[choice % 3 :][:1]
        self.stored(self.j.todo("t1", details=text, after=after), "todo", text, after=after, done=False)

    @precondition(lambda machine: machine.visible("todo"))
    @rule(choice=picks)
    def complete(self, choice):
        todos = list(self.visible("todo").items())
        ref, todo = todos[choice % len(todos)]
        self.j.todo(ref=ref, status="completed")
        todo["texts"] += [] if todo["done"] else todo["texts"][-1:]
        todo["done"] = True

    @has_records
    @rule(choice=picks, restore=st.booleans())
    def forget(self, choice, restore):
        record = self.records[ref := self.pick(choice)]
        self.j.forget(ref, restore=restore)
        record["texts"] += record["texts"][-1:] if record["forgotten"] == restore else []
        record["forgotten"] = not restore

    @has_records
    @rule(choice=picks)
    def purge(self, choice):
        ref = self.pick(choice)
        assert self.j.forget(ref, purge=True)["erased"]
        del self.records[ref]
        with refused("not_found", "purged"):
            self.j.read(ref)

    @rule(key=names, text=texts)
    def fail_halfway(self, key, text):
        calls = [{"tool": "journal_remember", "args": {"key": key, "text": text}}]
        with refused("not_found"):
            failing = {"tool": "journal_read", "args": {"ref": "nothing"}}
            journal.run({"calls": [*calls, failing]}, database=self.path, project="shop")

    @rule(reopen=st.booleans())
    def take_turns(self, reopen):
        if reopen:
            self.j.close()
            self.j = Journal(self.path, project="shop")
        self.j, self.other = self.other, self.j

    @invariant()
    def lists_agree(self):
        for kind in KINDS:
            listed = self.j.list(kind, limit=100)
            assert (set(refs(listed)), listed["total"]) == (set(self.visible(kind)), len(self.visible(kind)))
        open_todos = {ref: todo for ref, todo in self.visible("todo").items() if not todo["done"]}
        ready = {ref for ref, todo in open_todos.items() if open_todos.keys().isdisjoint(todo["after"])}
        assert set(refs(self.j.list("todo", status="ready", limit=100))) == ready

    @invariant()
    def texts_and_history_agree(self):
        for ref, record in self.visible(*KINDS).items():
            for number, text in enumerate(record["texts"], 1):
                version = {"version": number} if number < len(record["texts"]) else {}
                offset = max(len(text) - 30, 0)
                read = self.other.call("journal_read", {"ref": ref, "offset": offset, **version})
                assert (read["text"], read["total"]) == (text[offset:], len(text))

    @invariant()
    def search_agrees(self):
        for word in WORDS:
            holding = {ref for ref, record in self.visible(*KINDS).items() if word in record["texts"][-1]}
            assert set(refs(self.other.search(word, limit=50))) == holding


TestStore = Store.TestCase
TestStore.settings = settings(max_examples=10, stateful_step_count=25)
