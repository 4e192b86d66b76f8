"""Groups an export's lines into the steps that a merge stores whole or not at all."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from journal.errors import BadRequest, InvalidArgument, NewerFormat, TooLarge, short_repr
from journal.storage import compression
from journal.sync import export, export_format
from journal.sync.export_format import OutcomeLine, ProjectLine, RecordLine, TextLine, TombstoneLine
from journal.sync.report import Report


class Part(NamedTuple):
    """One line, with the text that follows it."""

    number: int
    line: ProjectLine | RecordLine | TombstoneLine | OutcomeLine
    packed: compression.Packed | None = None


# A run of projects, a tombstone, or a record with its versions and outcomes.
Step = list[Part]


def read(values: Iterator[tuple[int, Any]], report: Report) -> Iterator[Step]:
    """Yield the steps, given each line's number and value. A line that is wrong goes into the report."""
    return _steps(_parts(_lines(values, report), report))


def is_export(value: Any) -> bool:
    """True if it is a line of an export. Any will do, since the first may be the one that is spoiled."""
    if export.is_header(value):
        return True
    try:
        export_format.read(value)
    except (InvalidArgument, TooLarge):
        return False
    return True


def _lines(values: Iterator[tuple[int, Any]], report: Report) -> Iterator[tuple[int, export_format.Line]]:
    for number, value in export.with_first_commits(values):
        if export.is_header(value):
            _check_version(value.get("version"), number)
            continue
        try:
            line = export_format.read(value)
        except (InvalidArgument, TooLarge) as error:
            report.errors.append(f"line {number}: {error}")
        else:
            yield number, line


def _check_version(version: Any, number: int) -> None:
    if type(version) is not int or version < 1:
        raise BadRequest(f"line {number}: an export's 'version' is a positive integer, not {short_repr(version)}")
    if version > export.VERSION:
        raise NewerFormat(
            f"the export has version {short_repr(version)}, and this journal reads up to {export.VERSION}; "
            "upgrade journal"
        )


def _parts(lines: Iterator[tuple[int, export_format.Line]], report: Report) -> Iterator[Part]:
    ahead = next(lines, None)
    while ahead:
        (start, head), ahead = ahead, None
        if isinstance(head, TextLine):
            report.errors.append(f"line {start}: this text of {head.ref} follows no document that could be read")
            while (ahead := next(lines, None)) and isinstance(ahead[1], TextLine) and ahead[1].ref == head.ref:
                pass
        elif isinstance(head, RecordLine) and head.record.body is not None:
            document = head.record
            packer = compression.Packer(compress="uncompressed" not in document.document_details)
            while (ahead := next(lines, None)) and isinstance(ahead[1], TextLine) and ahead[1].ref == document.ref:
                if packer.size <= document.size:
                    packer.add(ahead[1].text)
            packed = packer.finish()
            if document.size and not packer.size:
                yield Part(start, head)  # an earlier line brought this text
            elif (packed.body, packer.size) == (document.body, document.size):
                yield Part(start, head, packed)
            else:
                report.errors.append(f"line {start}: the text of {document.ref} is cut short or was changed")
        else:
            yield Part(start, head)
            ahead = next(lines, None)


def _steps(parts: Iterator[Part]) -> Iterator[Step]:
    heads = 0

    def step_of(part: Part) -> tuple[int, str]:
        nonlocal heads
        line = part.line
        if isinstance(line, ProjectLine):
            return heads, ""
        if isinstance(line, TombstoneLine):
            return heads, str(part.number)
        heads += isinstance(line, RecordLine) and line.project is not None
        return heads, line.record.ref if isinstance(line, RecordLine) else line.ref

    return (list(step) for _, step in groupby(parts, step_of))


def size_of(step: Step) -> int:
    return sum(line.record.size + len(line.record.title) for _, line, _ in step if isinstance(line, RecordLine))
