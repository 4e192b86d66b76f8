"""journal stats, projects, off and on"""

import argparse

from journal.cli import AddCommand, layout, notices, output
from journal.cli.commands import common, forget
from journal.cli.layout import Span
from journal.conversations.capturing import Mode
from journal.operations import forgetting, projects
from journal.records import reminders
from journal.text.display import counted
from journal.util.jsonio import Json

_MAX_GROUPS = 8


def register(add: AddCommand) -> None:
    add("stats", "Count this project's records", _stats, "journal stats\njournal stats --project shop --json")

    examples = "journal projects\njournal projects rename shop store\njournal projects merge shop-2 shop"
    add("projects", "List, rename, merge or delete projects", _list, examples)
    add("projects list", "List the projects; a star marks the current one", _list, "journal projects list --json")

    command = add("projects rename", "Give a project another name", _rename, "journal projects rename shop store")
    command.add_argument("old", metavar="OLD", help="its name now")
    command.add_argument("new", metavar="NEW", help="its new name")

    summary = "Move one project into another, as after a repository moved"
    command = add("projects merge", summary, _merge, "journal projects merge shop-2 shop")
    command.add_argument("source", metavar="SOURCE", help="the project that goes away")
    command.add_argument("target", metavar="TARGET", help="the project that gets its records, folders and URLs")

    summary = "Say that this folder belongs to a project, where nothing else shows it"
    command = add("projects join", summary, _join, "journal projects join shop")
    command.add_argument("name", metavar="NAME", help="the project, which also gets what was written here so far")

    examples = "journal projects delete scratch\njournal projects delete scratch --yes"
    command = add("projects delete", "Erase a project's records for good", _delete, examples)
    command.add_argument("name", metavar="NAME", help="the project")
    command.add_argument("--yes", action="store_true", help="do it; without this, only preview")

    summary = "Make hooks keep nothing and tell the agent nothing here"
    command = add("off", summary, _off, "journal off\njournal off --capture")
    command.add_argument("--capture", action="store_true", help="keep nothing, but still tell the agent what is known")
    add("on", "Turn the hooks on again in this project", lambda options: _switch(options, "on"), "journal on")


def _off(options: argparse.Namespace) -> int:
    return _switch(options, "inject" if options.capture else "off")


def _switch(options: argparse.Namespace, mode: Mode) -> int:
    with common.opened(options) as ctx:
        name = projects.set_mode(ctx, mode)
    result = {"project": name, "capture": mode == "on", "inject": mode != "off"}
    said = f"In project {name}, hooks now {notices.MODES[mode]}."
    return common.answer(options, result, lambda _: output.say(said))


def _stats(options: argparse.Namespace) -> int:
    with common.opened(options) as ctx:
        stats = projects.stats(ctx)
    result = {
        "database": stats.database,
        "bytes": stats.bytes,
        "project": stats.project,
        "session": stats.session,
        "hooks": stats.mode,
        "counts": {kind: groups.total() for kind, groups in stats.counts.items()},
        "groups": {kind: dict(groups.most_common()) for kind, groups in stats.counts.items() if any(groups)},
        "thresholds": stats.thresholds,
        "injected": {"days": reminders.DAYS, **stats.injected._asdict()},
        "rules": [{"ref": rule.ref, "excerpt": rule.opening(), **deeds} for rule, deeds in stats.rules],
    }
    return common.answer(options, result, _show_stats)


def _show_stats(stats: Json) -> None:
    about = {
        "project": stats["project"],
        "session": stats["session"] or "none",
        "journal": f"{stats['database']} ({stats['bytes'] / 1e6:,.1f} MB)",
        **({} if stats["hooks"] == "on" else {"hooks": notices.MODES[stats["hooks"]]}),
        "trust": "high from {high:g}, low up to {low:g}".format(**stats["thresholds"]),
    }
    layout.lines([[Span(f"{name:<11}", "dim"), layout.one_line(value)] for name, value in about.items()])
    layout.line()
    digits = len(f"{max(stats['counts'].values()):,}")
    for kind, total in stats["counts"].items():
        groups = [f"{number:,} {name}" for name, number in stats["groups"].get(kind, {}).items()]
        detail = ", ".join(groups[:_MAX_GROUPS] + ["…"] * (len(groups) > _MAX_GROUPS))
        layout.line(f"{kind + 's':<11}{total:>{digits},}", Span(detail and f"  ({layout.one_line(detail)})", "dim"))
    if stats["injected"]["kinds"]:
        _show_injected(stats["injected"])
    if stats["rules"]:
        layout.line()
        layout.line(f"What each rule did in the last {stats['injected']['days']} days")
        layout.table(
            [[Span(one["ref"], "yellow"), Span(one["excerpt"]), Span(_deeds(one), "dim")] for one in stats["rules"]]
        )


def _deeds(rule: Json) -> str:
    said = [f"stopped {counted(rule['stopped'], 'call')}"] * bool(rule["stopped"])
    said += [f"{deed} {counted(rule[deed], 'time')}" for deed in ("kept", "overridden", "shown") if rule[deed]]
    return ", ".join(said) or "only in digests"


def _show_injected(injected: Json) -> None:
    layout.line()
    layout.line(f"What the hooks said in the last {injected['days']} days")
    for kind, sums in injected["kinds"].items():
        detail = counted(sums["characters"], "character")
        if kind == "error":
            gone, back = counted(injected["errors_gone"], "time"), counted(injected["errors_back"], "time")
            detail += f"; the error then went away {gone} and came back {back}"
        layout.line(f"{kind:<11}{sums['times']:>6,}", Span(f"  ({detail})", "dim"))


def _list(options: argparse.Namespace) -> int:
    with common.opened(options) as ctx:
        found = projects.list_projects(ctx)
    return common.answer(options, {"projects": found}, _show_projects)


def _show_projects(reply: Json) -> None:
    def row(project: Json) -> list[Span]:
        star = "*" if project["current"] else ""
        return [
            Span(project["name"], "green" if star else ""),
            Span(star, "green"),
            Span(counted(project["records"], "record")),
            Span(layout.when(project["at"]), "dim"),
            Span(" ".join(project["urls"] + project["paths"]), "dim"),
        ]

    layout.table([row(project) for project in reply["projects"]])
    if not reply["projects"]:
        output.warn("No projects yet. The first record starts one.")


def _rename(options: argparse.Namespace) -> int:
    old, new = options.old, options.new
    with common.opened(options) as ctx:
        projects.rename(ctx, old, new)
    return common.answer(options, {"name": new, "was": old}, lambda _: output.say(f"Renamed {old} to {new}"))


def _merge(options: argparse.Namespace) -> int:
    source, target = options.source, options.target
    with common.opened(options) as ctx:
        projects.merge(ctx, source, target)
    result = {"name": target, "merged": source}
    return common.answer(options, result, lambda _: output.say(f"Merged {source} into {target}"))


def _join(options: argparse.Namespace) -> int:
    name = options.name
    with common.opened(options) as ctx:
        projects.join(ctx, name)
    return common.answer(options, {"name": name}, lambda _: output.say(f"This folder now belongs to {name}"))


def _delete(options: argparse.Namespace) -> int:
    with common.opened(options) as ctx:
        with output.progress("Records") as progress:
            done = forgetting.delete_project(ctx, options.name, dry_run=not options.yes, progress=progress)
        return forget.answer(ctx, options, done, "purge", options.name)
