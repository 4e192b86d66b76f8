"""Reads the file of the official MCP memory server: entities and the relations between them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from journal.errors import InvalidArgument, short_repr
from journal.importers import ingest
from journal.importers.drafts import Draft, Fields, record
from journal.importers.json_source import Values
from journal.importers.reader import Job, JsonReader
from journal.sync.report import Report
from journal.util.jsonio import Json

NAME = "server-memory"


class _Entity(NamedTuple):
    row: Fields
    # Dictionaries stand for sets that keep their order.
    types: dict[str, None]
    observations: dict[str, None]
    relations: dict[str, None]


class MemoryServerReader(JsonReader):
    name = NAME
    label = "the MCP memory server"
    patterns = ("memory.jsonl",)

    def recognises(self, value: Json, path: str) -> bool:
        line_type = str(value.get("type")).lower()
        if line_type == "entity":
            return "name" in value and ("entityType" in value or "observations" in value)
        return line_type == "relation" and "relationType" in value

    def take(self, values: Values, job: Job) -> None:
        ingest.store_drafts(_drafts(values.rows(), job.project, job.report), job)


def _drafts(rows: Iterable[Fields], project: str, report: Report) -> Iterator[Draft]:
    """Yield a document for each entity.

    An entity's relations may come anywhere, so the graph is gathered first, as the server itself does.
    The file has no times or ids, and most have an entity such as "user": only its project tells two apart.
    """
    graph: dict[str, _Entity] = {}
    for position, row in enumerate(rows):
        with report.attempt(row.where):
            _gather(graph, row, is_first=not position)
    for name, entity in graph.items():
        text = "\n".join([*entity.observations, *entity.relations])
        document = record("document", name=name, text=text, tags=tuple(filter(None, entity.types)))
        yield Draft(entity.row, (NAME, project, name), document)


def _gather(graph: dict[str, _Entity], row: Fields, *, is_first: bool) -> None:
    line_type = row.required("type").lower()
    if line_type == "entity":
        entity = _entity(graph, row, row.required("name"))
        entity.types[row.text("entityType")] = None
        entity.observations.update(dict.fromkeys(row.texts("observations")))
    elif line_type == "relation":
        start, relation, end = row.required("from"), row.required("relationType"), row.required("to")
        entity = _entity(graph, row, start)
        entity.relations[f"{start} {relation} {end}"] = None
    elif is_first and row.get("name", "observations", "from") is None:
        return  # the marker with which variants of the server start their files
    else:
        raise InvalidArgument(f"its type is {short_repr(row.text('type'))}, not entity or relation")
    if entity.row is not row:
        entity.row.adjustments.extend(row.adjustments)


def _entity(graph: dict[str, _Entity], row: Fields, name: str) -> _Entity:
    return graph.setdefault(name, _Entity(row, {}, {}, {}))
