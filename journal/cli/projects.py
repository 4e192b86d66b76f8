"""journal stats and projects"""

import argparse

from journal.cli import AddCommand, calling, inputs, layout, terminal
from journal.cli.layout import Span
from journal.context import Context
from journal.records import filters, listing, projects, sessions
from journal.text.display import counted
from journal.util import times
from journal.util.jsonio import Json

_MAX_GROUPS = 8


def register(add: AddCommand) -> None:
    add("stats", "Count this project's records", _stats, "journal stats\njournal stats --project shop --json")

    examples = "journal projects\njournal projects rename shop store\njournal projects merge shop-2 shop"
    add("projects", "List, rename or merge projects", _list, examples)
    add("projects list", "List the projects; a star marks the current one", _list, "journal projects list --json")

    command = add("projects rename", "Give a project another name", _rename, "journal projects rename shop store")
    command.add_argument("old", metavar="OLD", help="its name now")
    command.add_argument("new", metavar="NEW", help="its new name")

    summary = "Move one project into another, as after a repository moved"
    command = add("projects merge", summary, _merge, "journal projects merge shop-2 shop")
    command.add_argument("source", metavar="SOURCE", help="the project that goes away")
    command.add_argument("target", metavar="TARGET", help="the project that gets its records, folders and URLs")


def _stats(options: argparse.Namespace) -> int:
    with calling.opened(options) as ctx, ctx.db.read():
        counts = listing.count_by_kind(ctx, filters.homes(ctx))
        result = {
            "database": ctx.db.path,
            "bytes": ctx.db.size() if ctx.db.exists else 0,
            "project": ctx.project_name,
            "session": sessions.current_name(ctx),
            "counts": {kind: groups.total() for kind, groups in counts.items()},
            "groups": {kind: dict(groups.most_common()) for kind, groups in counts.items() if any(groups)},
            "thresholds": projects.thresholds(ctx.db, ctx.project)._asdict(),
        }
    return calling.answer(options, result, _show_stats)


def _show_stats(stats: Json) -> None:
    about = {
        "project": stats["project"],
        "session": stats["session"] or "none",
        "journal": f"{stats['database']} ({stats['bytes'] / 1e6:,.1f} MB)",
        "trust": "high from {high:g}, low up to {low:g}".format(**stats["thresholds"]),
    }
    layout.lines([[Span(f"{name:<11}", "dim"), layout.one_line(value)] for name, value in about.items()])
    layout.line()
    digits = len(f"{max(stats['counts'].values()):,}")
    for kind, total in stats["counts"].items():
        groups = [f"{number:,} {name}" for name, number in stats["groups"].get(kind, {}).items()]
        detail = ", ".join(groups[:_MAX_GROUPS] + ["…"] * (len(groups) > _MAX_GROUPS))
        layout.line(f"{kind + 's':<11}{total:>{digits},}", Span(detail and f"  ({layout.one_line(detail)})", "dim"))


def _list(options: argparse.Namespace) -> int:
    with calling.opened(options) as ctx, ctx.db.read():
        listed = [_described(ctx, project) for project in projects.every(ctx.db)]
    return calling.answer(options, {"projects": listed}, _show_projects)


def _described(ctx: Context, project: projects.Project) -> Json:
    active = listing.last_activity(ctx, project.id)
    return {
        "name": project.name,
        "current": project.id == ctx.project,
        "records": sum(groups.total() for groups in listing.count_by_kind(ctx, [project.id]).values()),
        "at": times.iso(project.named if active is None else active),
        "urls": projects.locators(ctx.db, project.id, "url"),
        "paths": projects.locators(ctx.db, project.id, "path"),
    }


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
        terminal.warn("No projects yet. The first record starts one.")


def _rename(options: argparse.Namespace) -> int:
    old, new = inputs.decode_argument([options.old, options.new])
    with calling.opened(options) as ctx, ctx.db.write():
        projects.rename(ctx.db, projects.require(ctx.db, old), new, ctx.clock.now())
    return calling.answer(options, {"name": new, "was": old}, lambda _: terminal.say(f"Renamed {old} to {new}"))


def _merge(options: argparse.Namespace) -> int:
    from journal.sync import merge_projects

    source, target = inputs.decode_argument([options.source, options.target])
    with calling.opened(options) as ctx, ctx.db.write():
        merge_projects.merge(ctx, projects.require(ctx.db, source), projects.require(ctx.db, target))
    result = {"name": target, "merged": source}
    return calling.answer(options, result, lambda _: terminal.say(f"Merged {source} into {target}"))
