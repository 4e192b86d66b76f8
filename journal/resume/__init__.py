"""The resume digest: what a model with no other context needs in order to carry on.

sections.py says what it holds, selection.py which records come first, lines.py how each reads, conversations.py what
hooks captured, experience.py what that teaches, repository.py what git has to add, and budget.py how much fits.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

from journal import limits
from journal.context import Context
from journal.conversations import store as conversation_store
from journal.errors import Ambiguous, JournalError, NotFound
from journal.records import captured, checkouts, listing, lookup, outcomes, projects, sessions
from journal.records.filters import Filter
from journal.records.model import Record
from journal.resume import rules
from journal.resume.budget import FULL_NOTES_BUDGET, Page, fit
from journal.resume.conversations import Work
from journal.resume.sections import Outline
from journal.team import shared
from journal.text.display import counted, quote_for_prompt
from journal.util import jsonio, refs

if TYPE_CHECKING:
    from journal.records.arrivals import News

_MAX_BUDGET = limits.REPLY - 1000
_MAX_NAMES_COMPARED = 200
_MAX_RELATED = 8
_HOW_TO_BEGIN = (
    "Empty so far. Begin with journal_session (a name and a goal). Then journal_log each decision and failed approach "
    "with its reason, and a checkpoint after each step. Keep what is left to do in journal_todo. "
    "The user can run `journal backfill` to take in this project's past conversations and commits."
)


def resume(ctx: Context, session: str | None, focus: str | None, budget: int, conversation: str | None = None) -> str:
    """Return the digest: Markdown of at most `budget` characters, which as JSON also fits a reply.

    Runs inside a read. An open session that is named becomes the current one, and the lessons are noted as shown.
    `conversation` is the id of the one to take up, in place of the last one here.
    """
    work = Work(ctx, None, conversation)
    resumed = _find_session(ctx, session) if session else sessions.current(ctx) or _latest_session(ctx)
    if conversation and not session:
        resumed = _session_of(ctx, work)
    if session and resumed and resumed.status in sessions.OPEN:
        ctx.name_session(resumed.name)
    unknown = None if resumed else session

    def share_of_reply(text: str) -> float:
        return len(jsonio.compact(text)) / (_MAX_BUDGET + 500)

    budget = min(budget, _MAX_BUDGET)
    return _fitted(ctx, _builder(ctx, resumed, unknown, focus, work), budget, share_of_reply).text


def for_hook(
    ctx: Context,
    own: str | None,
    since: int | None,
    budget: int,
    share_of_cap: Callable[[str], float],
    news: "News | None" = None,
    *,
    is_new: bool = False,
) -> Page | None:
    """Return the digest for a host's model, within the host's cap.

    `own` is the model's conversation, if that is under way. With `since` or `news`, it has had a digest, and gets
    only what changed after that time and what syncs brought, or None. `is_new` says that this is a start, and no clear.
    """
    if own and (news.is_whole if news else since):
        from journal.resume.changes import changes

        page = _fitted(ctx, lambda size: changes(ctx, own, since, size, news), budget, share_of_cap)
        return page if page.text else None
    session = sessions.current(ctx) or _latest_session(ctx)
    work = Work(ctx, own, start="new" if is_new else "clear")
    page = _fitted(ctx, _builder(ctx, session, None, None, work), budget, share_of_cap)
    return page._replace(marks=[*page.marks, *[captured.SHORT_START] * work.is_short])


def for_sequel(ctx: Context, request: str, budget: int, share_of_cap: Callable[[str], float]) -> Page | None:
    """Return the full account of the work that a start gave in short, if the first request carries it on."""
    if not (work := Work(ctx, None)).is_carried_on_by(request):
        return None
    top = f"# Journal: more on the last conversation, which this may carry on\n{rules.how_to_take_quotes(ctx)}"
    return _fitted(
        ctx, lambda size: fit(top, [*work.task_sections(5), work.file_section()], size), budget, share_of_cap
    )


def for_conversation(ctx: Context, ref: str, budget: int, share_of_cap: Callable[[str], float]) -> Page | None:
    """Return the digest of the conversation that a request asks to continue, if this project has it."""
    with suppress(NotFound, Ambiguous):
        if chosen := conversation_store.get(ctx, conversation_store.id_of(ctx, ref)):
            work = Work(ctx, None, chosen.id)
            return _fitted(ctx, _builder(ctx, _session_of(ctx, work), None, None, work), budget, share_of_cap)
    return None


def _session_of(ctx: Context, work: Work) -> Record | None:
    return sessions.find(ctx, work.latest.record.session) if work.latest and work.latest.record.session else None


def for_subagent(ctx: Context, budget: int, share_of_cap: Callable[[str], float]) -> Page | None:
    """Return a subagent's digest, which is the rules alone: its task comes from the agent that started it."""
    top = f"# Journal of {quote_for_prompt(ctx.project_name)}"
    page = _fitted(ctx, lambda size: fit(top, [rules.section(ctx)], size), budget, share_of_cap)
    return None if page.text == top else page


def _fitted(ctx: Context, build: Callable[[int], Page], budget: int, share_of_cap: Callable[[str], float]) -> Page:
    """Build a page within the budget and the cap, and note its lessons on the topic as shown.

    A cap may count in other units.
    """
    while (share := share_of_cap((page := build(budget)).text)) > 1:
        budget = int(min(budget, len(page.text)) / share * 0.97)
    outcomes.note_shown(ctx, page.on_topic)
    return page


def _builder(
    ctx: Context, session: Record | None, unknown_name: str | None, focus: str | None, work: Work
) -> Callable[[int], Page]:
    """Return a function that builds the digest for a budget. However often it is called, git is asked once.

    `unknown_name` is the session that was asked for, if there is no such session.
    """
    is_empty = not listing.count(ctx, Filter((ctx.project,), bulk=True))[0]
    top = [f"# Journal of {quote_for_prompt(ctx.project_name)}"]
    if unknown_name:
        top.append(_no_such_session(ctx, unknown_name))
    if skipped := shared.problems(ctx):
        first = f"{quote_for_prompt(skipped[0].file, 120, keep_end=True)}: {quote_for_prompt(skipped[0].reason, 120)}"
        top.append(f"Skipped {counted(len(skipped), 'shared file')}, which `journal share` lists. {first}")
    if waiting := shared.waiting(ctx):
        top.append(
            f"Left out {counted(len(waiting), 'shared rule')} that the user has not accepted. "
            "Only they may do that, with `journal share --accept`."
        )
    advice = [] if is_empty else [_how_to_read(ctx)]
    if is_empty:
        top += [_HOW_TO_BEGIN, *_namesake(ctx), *_related_journals(ctx)]
    elif not unknown_name and not (session and session.status in sessions.OPEN):
        advice.append(
            "No session is open here. journal_session starts one with a goal, or takes one up (status active)."
        )
    outline = Outline(ctx, session, focus, work, unknown_session=unknown_name is not None)

    def build(budget: int) -> Page:
        lines = top + advice if budget >= FULL_NOTES_BUDGET else top
        return fit("\n".join(lines), outline.sections(budget, with_repository=not is_empty), budget)

    return build


def _find_session(ctx: Context, name: str) -> Record | None:
    """Return the project's session with this name or ref, or None."""
    session = sessions.find(ctx, name)
    if session is None and refs.is_prefix(name):
        with suppress(JournalError):
            session = lookup.resolve(ctx, name, "session")
    return session if session and session.project == ctx.project else None


def _latest_session(ctx: Context) -> Record | None:
    """Return the session that was closed last, unless one is open. That one is someone else's, and is only listed."""
    return None if sessions.latest_open(ctx) else listing.first(ctx, Filter((ctx.project,), ("session",)))


def _namesake(ctx: Context) -> list[str]:
    """Return a line that says how to join the project that has this folder's name, if it may be this folder's."""
    if ctx.given_project or not (project := checkouts.possible_namesake(ctx.db, ctx.checkout)):
        return []
    return [
        f"There is another project {quote_for_prompt(str(projects.name_of(ctx.db, project)))}, but only the name ties "
        "this folder to it. Tell the user that, if it is the same, they can run `journal projects join NAME` here."
    ]


def _related_journals(ctx: Context) -> list[str]:
    """Return a line that names the journals of the folders above and below this one, if any holds something."""
    related = [] if ctx.given_project else checkouts.related(ctx.db, ctx.checkout)
    counts = ((one, listing.count(ctx, Filter((one,), bulk=True))[0]) for one in related)
    named = [
        f"{quote_for_prompt(str(projects.name_of(ctx.db, project)))} ({counted(count, 'record')})"
        for project, count in islice((pair for pair in counts if pair[1]), _MAX_RELATED)
    ]
    how = "`journal resume --project NAME` shows one, and journal_search with scope all looks in them."
    return [f"Folders above or below this one have journals: {', '.join(named)}. {how}"] if named else []


def _no_such_session(ctx: Context, name: str) -> str:
    from difflib import get_close_matches

    recent = listing.page(ctx, Filter((ctx.project,), ("session",)), _MAX_NAMES_COMPARED)
    close = get_close_matches(name, [str(session.name) for session in recent], n=1)
    guess = f" Did you mean {quote_for_prompt(close[0], limits.NAME)}?" if close else ""
    return f"There is no session {quote_for_prompt(name)}.{guess} journal_session starts one."


def _how_to_read(ctx: Context) -> str:
    counts: dict[str, int] = {
        kind: listing.count(ctx, Filter((ctx.project,), (kind,)))[0] for kind in ("event", "document", "note")
    }
    counts["exchange"] = listing.count(ctx, Filter((ctx.project,), ("event",), types=("exchange",), bulk=True))[0]
    held = ", ".join(counted(count, kind) for kind, count in counts.items() if count)
    return (
        f"{rules.how_to_take_quotes(ctx)} journal_read gives a ref in full, and the turns around it; "
        f"journal_search finds the rest{f' ({held})' if held else ''}. "
        "As you work, journal_log decisions, failures and checkpoints."
    )
