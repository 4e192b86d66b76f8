"""Reads a journal's own export, which is merged version by version and needs no drafts."""

from journal.importers.json_source import Values
from journal.importers.reader import Job, JsonReader
from journal.sync import merge, steps
from journal.util.jsonio import Json


class ExportReader(JsonReader):
    name = "journal"
    label = "its own exports"
    tool_refusal = "is a journal's export, and merging one can purge records"

    def recognises(self, value: Json, path: str) -> bool:
        return steps.is_export(value)

    def take(self, values: Values, job: Job) -> None:
        merge.merge_export(job.ctx, values.numbered, job.report, job.progress)
