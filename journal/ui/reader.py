"""The list of conversations, and the reader beside it."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from journal.conversations.model import Exchange, Step
from journal.conversations.reading import Moment
from journal.errors import NotFound
from journal.operations import browsing, conversations, reading
from journal.operations.browsing import Titled
from journal.report import parts, prose, talk
from journal.report.markup import Content, Html, tag
from journal.text.display import counted
from journal.text.words import shorten
from journal.ui import frame, search
from journal.ui.live import LivePage

_SHELF = 40
_STRETCH = 12
# Of a longer turn, the earlier steps show when it is the one that was asked for.
_MAX_STEPS = 300
_UNFOLDED_STEPS = 6
_LINE = 160
_BRANCH = 40
# What the user typed is folded behind its start when it has more lines or characters than this.
_MANY_LINES, _LONG = 24, 2500
_FIRST_LINES = 6
_RESULTS = {True: "passed", False: "failed", None: "unknown"}


def screen(page: LivePage) -> tuple[str, Content]:
    ctx, given = page.ctx, page.given
    chosen, start = (conversations.find(ctx, given[name]) if name in given else None for name in ("ref", "from"))
    shelf = browsing.shelf(ctx, _SHELF, start, chosen, given.get("host"), given.get("branch"))
    shown = browsing.titled(ctx, chosen) if chosen else next(iter(shelf.conversations), None)
    if shown is None:
        return "Conversations", tag("div.narrow", frame.nothing_yet(page, "No conversations"))
    narrowed = {name: given[name] for name in ("host", "branch") if name in given}
    only = [
        "Only ",
        [tag("code", name) for name in narrowed.values()],
        tag("a", "Show all", href=page.url("conversations")),
    ]
    first = {"from": shelf.conversations[0].conversation.ref} if shelf.newer and shelf.conversations else {}

    def turning(label: str, ref: str | None) -> Content:
        return ref and tag("a.turning", label, href=page.url("conversations", **narrowed, **{"from": ref}))

    side = tag(
        "nav.shelf",
        tag("p.narrowed", only) if narrowed else None,
        turning("Newer conversations", shelf.newer),
        by_day(shelf.conversations, page, shown.conversation.ref, **narrowed, **first),
        turning("Older conversations", shelf.older),
        id="shelf",
        aria_label="Conversations",
    )
    split = tag("div.split" + ".reading" * bool(chosen), _reader(shown, page), side)
    return shown.title if chosen else "Conversations", split


def by_day(listed: Sequence[Titled], page: LivePage, current: str | None = None, /, **kept: str) -> Iterator[Html]:
    """Render links to conversations under the days on which they ended."""
    for day, same in groupby(listed, lambda one: _day(one.conversation.ended, page)):
        yield tag("h3", day)
        for one, title in same:
            branch = one.branch and tag("code", shorten(one.branch, _BRANCH))
            about = (parts.time_tag(one.ended, "%H:%M"), one.host, counted(one.exchanges, "turn"), branch)
            yield tag(
                "a.talk",
                tag("span.title", title or talk.UNTITLED, dir="auto"),
                parts.meta(*about, selector="span.meta"),
                href=page.url("conversations", ref=one.ref, **kept),
                id=f"to-{one.ref}",
                aria_current=one.ref == current and "true",
            )


def _day(at: int, page: LivePage) -> str:
    day, today = parts.local_time(at).date(), parts.local_time(page.now).date()
    dated = f"{day:%a, %b} {day.day}" + f", {day.year}" * (day.year != today.year)
    return {0: "Today", 1: "Yesterday"}.get((today - day).days, dated)


def _reader(shown: Titled, page: LivePage) -> Html:
    """Render the turns at `turn`, which a link names, or else at `around`, which the script asks for to go on."""
    conversation, asked = shown.conversation, page.given.get("around") or page.given.get("turn")
    at = reading.get(page.ctx, asked, "event", forgotten=True) if asked else None
    if at and (at.conversation, at.type) != (conversation.id, "exchange"):
        raise NotFound(f"{at.ref} is no turn of this conversation")
    found = browsing.stretch(page.ctx, conversation, at, _STRETCH)

    def address(ref: str) -> str:
        return page.turn_address(conversation.ref, ref, page.given.get("q"))

    def more(side: str, ref: str | None) -> Html:
        link = ref and tag("a.turning", f"{side.title()} turns", href=address(ref), data_around=ref)
        return tag("div", link, id=side)

    turns = [_turn(turn, moments, address(turn.record.ref), page) for turn, moments in found.turns]
    return tag(
        "article.reader",
        _heading(shown, address(found.last), page),
        more("earlier", found.earlier),
        search.marked(tag("div", turns, id="turns", data_conversation=conversation.ref), page.given.get("q", "")),
        more("later", found.later),
        id=conversation.ref,
    )


def _heading(shown: Titled, last: str, page: LivePage) -> Html:
    one = shown.conversation
    about = parts.meta(
        parts.when(one.started, page),
        tag("a", one.host, href=page.url("conversations", host=one.host), title="List those of this host"),
        one.branch
        and tag(
            "a", tag("code", one.branch), href=page.url("conversations", branch=one.branch), title="List this branch"
        ),
        counted(one.exchanges, "turn"),
    )
    actions = [
        tag("a", "Last turn", href=last) if one.exchanges > 1 else None,
        tag("a", "Search in it", href=page.url("search", conversation=one.ref)),
        page.post("Forget", "forget", f"--conversation={one.id}"),
        page.dialog("Purge…", "confirm", conversation=one.ref),
    ]
    return tag(
        "div.opening",
        tag("a.back", "‹ All conversations", href=page.url("conversations")),
        tag("h2", shown.title or talk.UNTITLED, dir="auto"),
        about,
        tag("div.foot", tag("p", parts.command(page.view.command("continue", one.ref))), tag("p.actions", actions)),
    )


def _turn(turn: Exchange, moments: list[Moment], address: str, page: LivePage) -> Html:
    ref, steps = turn.record.ref, [one for one in moments if not _is_said(one)]
    is_asked = page.given.get("turn") == ref
    cut = set() if is_asked else set(map(id, steps[:-_MAX_STEPS]))
    body: list[Content] = [tag("p.omitted", tag("a", f"Show its first {len(cut):,} steps too", href=address))] * bool(
        cut
    )
    for is_said, group in groupby((one for one in moments if id(one) not in cut), _is_said):
        same = list(group)
        body.append([_said(one) for one in same] if is_said else _steps(same, page, is_open=not turn.answer))
    about = parts.meta(
        tag("a.own", parts.when(turn.record.at, page), href=address, title="The link to this turn"),
        None if turn.answer or not turn.request else "no answer",
        *talk.changes(turn.files, turn.commits, page),
    )
    whole = body if moments else prose.typed(turn.record.text)
    foot = parts.foot(about, turn.record, page)
    return tag("section.turn" + ".asked" * is_asked, whole, foot, id=ref, tabindex="-1", data_at=str(turn.record.at))


def _is_said(moment: Moment) -> bool:
    return moment.kind in talk.SPEAKERS


def _said(moment: Moment) -> Html:
    text, kind = moment.text, str(moment.kind)
    if kind in talk.AGENTS:
        return talk.said(kind, prose.blocks(text))
    shown = prose.typed(text)
    if len(text) > _LONG or text.count("\n") > _MANY_LINES:
        start = "\n".join([line for line in text[: _LONG // 5].split("\n") if line.strip()][:_FIRST_LINES])
        shown = tag("details.long", tag("summary", tag("span.preview.echo", start, " …"), dir="auto"), shown)
    return talk.said(kind, shown)


def _steps(moments: list[Moment], page: LivePage, *, is_open: bool) -> Html:
    runs = [one.step for one in moments if one.step and one.kind == "run"]
    failed = sum(run.passed is False for run in runs)
    edited = {path for one in moments if one.kind == "edit" for path in one.text.split("\n")}
    summary = parts.meta(
        counted(len(moments), "step"),
        counted(len(runs), "command") if runs else None,
        f"{counted(len(edited), 'file')} edited" if edited else None,
        parts.mark(f"{failed:,} failed", "failing") if failed else None,
        selector="summary.meta",
    )
    is_open = is_open or len(moments) <= _UNFOLDED_STEPS
    return tag("details.steps", summary, tag("div", _each(moments, page)), open=is_open)


def _each(moments: list[Moment], page: LivePage) -> Iterator[Html]:
    for kind, same in groupby(moments, lambda one: one.kind):
        if kind == "edit":
            paths = dict.fromkeys(path for one in same for path in one.text.split("\n"))
            edited = [[page.origin(path, tag("code", path)), " "] for path in paths]
            yield tag("p.step.edit", tag("span.sign", role="img", aria_label="edited"), edited)
            continue
        for moment in same:
            if moment.step and kind == "run":
                yield _run(moment.step)
            elif kind == "remark":
                yield tag("div.step.remark", prose.blocks(moment.text))
            else:
                label = tag("span.type", "Plan" if kind == "plan" else "Subagent")
                line = tag("summary", label, " ", tag("span.echo", prose.preview(moment.text, _LINE)))
                yield tag("details.step.report", line, prose.blocks(moment.text))


def _run(run: Step) -> Html:
    result = _RESULTS[run.passed]
    first = tag("span.under.echo", run.error.partition("\n")[0]) if run.error else None
    line = tag("summary", tag("span.sign", role="img", aria_label=result), tag("code", run.text), first)
    where = ["in ", tag("code", run.folder)] if run.folder not in (".", None) else None
    ended = f"exit {run.status}" if run.status else "result unknown" if run.passed is None else result
    about = parts.meta(parts.time_tag(run.at, "%H:%M:%S"), where, ended)
    return tag(f"details.step.run.{result}", line, tag("pre", run.error) if run.error else None, about)
