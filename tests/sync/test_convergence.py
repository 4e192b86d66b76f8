"""Journals that swap exports end up alike, whatever was done to each and in whatever order they swap."""

from contextlib import ExitStack, closing, suppress

import stress
from hypothesis import example, given, settings
from hypothesis import strategies as st
from syncing import exported, merged

from journal import JournalError, tools
from journal.capture.opt_outs import OptOuts
from journal.capture.recorder import Recorder, Source
from journal.context import Context
from journal.hosts import events
from journal.records import lookup, projects, supersede, todos
from journal.records.model import Record
from journal.sync import merge_projects

CLOCKS = ("2026-01-05T09:00:00Z", "2026-01-05T09:00:00Z", "2019-06-01T00:00:00Z")
NAMES = ("shop", "blog", "wiki")


class Machine:
    """Each action takes two small numbers, which choose its records and its words."""

    def __init__(self, number):
        self.ctx = Context(":memory:", project="shop", clock=CLOCKS[number], seed=number)
        self.number = number

    def close(self):
        self.ctx.db.close()  # the context may have been exchanged for one that only shares it

    def call(self, tool, **arguments):
        return tools.find(tool).call(self.ctx, arguments)

    def pick(self, choice, kind=None):
        found = lookup.select(self.ctx, "WHERE kind = coalesce(?, kind) ORDER BY ref", (kind,))
        return found[choice % len(found)] if found else Record("none", 0, 0, ref="none")

    def project(self, choice):
        every = projects.every(self.ctx.db)
        return every[choice % len(every)].id

    def switch(self, a, _):
        self.ctx = self.ctx.for_project(NAMES[a % 3])

    def log(self, a, b):
        self.call("journal_log", text=f"entry {a}", session=NAMES[b % 2])

    def remember(self, a, b):
        scope = "global" if a > 3 else "project"
        self.call("journal_remember", key=NAMES[a % 2], text=f"value {b} of {self.number}", scope=scope)

    def save(self, a, b):
        self.call("db_entry_save", id=NAMES[a % 2], text=f"text {b}", compress=b % 2 == 0)

    def capture(self, a, b):
        ctx, conversation = self.ctx, f"claude:{a % 2}"
        recorder = Recorder(ctx, Source(conversation, ctx.checkout, OptOuts(ctx, conversation)), None, is_live=False)
        recorder.record(events.Prompt("Why?", conversation), ctx.clock.now())
        recorder.record(events.Edit([f"{b}.py"]), ctx.clock.now())
        recorder.flush()
        if b > 3:
            self.call("journal_forget", ref=recorder.exchange)

    def block(self, a, b):
        self.call("journal_todo", ref=self.pick(a, "todo").ref, after=[self.pick(b, "todo").ref])

    def move(self, a, b):
        self.call("journal_todo", ref=self.pick(a, "todo").ref, session=NAMES[b % 2], priority=b)

    def replace(self, a, b):
        old, new = self.pick(a, "lesson"), self.pick(b, "lesson")
        self.call("memory_invalidate", id=old.ref, superseded_by=new.ref, reason="outdated")

    def reword(self, a, b):
        self.call("memory_update", id=self.pick(a, "lesson").ref, content=f"advice {b}")

    def judge(self, a, b):
        self.call("journal_outcome", result=("success", "failure")[b % 2], refs=[self.pick(a, "lesson").ref])

    def forget(self, a, b):
        self.call("journal_forget", ref=self.pick(a + 6 * b).ref, restore=b == 5)

    def purge(self, a, b):
        self.call(
            "journal_forget", ref=self.pick(a, ("fact", "document", "session", None, None, None)[b]).ref, purge=True
        )

    def rename(self, a, b):
        projects.rename(self.ctx.db, self.project(a), NAMES[b % 3], self.ctx.clock.now())

    def locate(self, a, b):
        projects.add_locator(self.ctx.db, self.project(a), "url", f"example.com/{b % 3}")

    def join(self, a, b):
        merge_projects.merge(self.ctx, self.project(a), self.project(b))

    def tune(self, a, _):
        self.call("memory_tune", high_threshold=0.9, low_threshold=a / 10)


ACTIONS = (
    "switch log remember save capture block move replace reword judge forget purge rename locate join tune".split()
)
small = st.integers(0, 5)
steps = st.tuples(
    st.integers(0, 2), st.sampled_from([*ACTIONS, "block", "replace", "capture", *["pull"] * 4]), small, small
)
scripts = st.lists(steps, min_size=25, max_size=60)
PAIRS = [(taker, giver) for taker in range(3) for giver in range(3) if taker != giver]
orders = st.permutations(PAIRS)
PURGE_OF_A_TURN_IN_TWO_PROJECTS = [
    *[(0, "switch", 1, 0), (0, "log", 0, 0), (0, "capture", 0, 0), (0, "capture", 1, 0), (1, "capture", 0, 0)],
    *[(0, "pull", 1, 0), (1, "pull", 0, 2), (0, "purge", 2, 3)],
]


def pull(machine, text):
    assert merged(machine.ctx, text).errors == []


def assert_no_cycles(ctx):
    with ctx.db.read():
        for todo in lookup.select(ctx, "WHERE kind = 'todo'"):
            assert todos.find_cycle(ctx, todo.ref, todo.blockers) is None
        for old in lookup.select(ctx, "WHERE successor IS NOT NULL"):
            if new := lookup.by_ref(ctx, old.successor):
                supersede.check_no_loop(ctx, old, new)


def check_convergence(script, order):
    with ExitStack() as stack:
        machines = [stack.enter_context(closing(Machine(number))) for number in range(3)]
        for number in range(3):
            machines[0].call("journal_todo", title=f"task {number}")
            machines[0].call("journal_learn", text=f"advice {number}", when="always")
        past = [exported(machines[0].ctx)]
        pull(machines[1], past[0])
        machines[2].call("journal_session", name="a project of the same name, made apart")

        for who, action, a, b in script:
            machine = machines[who]
            if action == "pull":
                past.append(exported(machines[a % 3].ctx))
                pull(machine, past[-1 if b > 1 else a % len(past)])
            else:
                with suppress(JournalError), machine.ctx.db.write():
                    getattr(machine, action)(a, b)

        # A merge may itself rename a project or drop a link, which the next round carries to the others.
        for _ in range(3):
            for taker, giver in order:
                pull(machines[taker], exported(machines[giver].ctx))
            final = {exported(machine.ctx) for machine in machines}
            if len(final) == 1:
                break
        assert len(final) == 1

        for text in past:
            pull(machines[1], text)
        with closing(Machine(0)) as empty:
            pull(empty, *final)
            assert {exported(machines[1].ctx), exported(empty.ctx)} == final
        for machine in machines:
            assert_no_cycles(machine.ctx)
            assert stress.findings(machine.ctx) == []


@settings(max_examples=20)
@given(scripts, orders)
@example([(2, "log", 0, 0), (0, "pull", 2, 0), (2, "purge", 1, 2)], PAIRS)
@example(PURGE_OF_A_TURN_IN_TWO_PROJECTS, PAIRS)
def test_three_journals_converge(script, order):
    check_convergence(script, order)
