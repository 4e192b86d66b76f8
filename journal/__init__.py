"""A work journal and memory for long-running coding agents.

The names in `__all__` are the public Python interface. Every submodule is private.
"""

from typing import TYPE_CHECKING, Any

from journal.errors import JournalError

if TYPE_CHECKING:
    from journal.api import Journal
    from journal.doctor import Check, Diagnosis
    from journal.operations.backfilling import Backfilled, BackfillResult
    from journal.operations.conversations import Conversation, Exchange, Step
    from journal.operations.exporting import SavedFile
    from journal.operations.forgetting import Forgotten
    from journal.operations.importing import ImportResult
    from journal.operations.projects import Project
    from journal.operations.public_records import Record, Trust
    from journal.operations.recap import Recap, RecapEntry
    from journal.operations.review import Remedy, ReviewItem
    from journal.operations.sharing import SharedFile, SharedFolder, SkippedFile
    from journal.operations.syncing import SyncPlan, SyncResult
    from journal.records.model import Kind
    from journal.records.synced_projects import Behind
    from journal.request import run
    from journal.sync.outgoing import Outgoing
    from journal.sync.report import Renumbered
    from journal.sync.status import SyncStatus
    from journal.tools.results import (
        AddNoteResult,
        DeleteNoteResult,
        ForgetResult,
        LearnResult,
        ListItem,
        ListResult,
        LogResult,
        OutcomeResult,
        ReadResult,
        RememberResult,
        ResumeResult,
        RuleResult,
        SaveResult,
        SearchHit,
        SearchNotesResult,
        SearchResult,
        SessionResult,
        TodoResult,
        WhyResult,
    )

__version__ = "1.1.0"
__all__ = [
    "AddNoteResult",
    "BackfillResult",
    "Backfilled",
    "Behind",
    "Check",
    "Conversation",
    "DeleteNoteResult",
    "Diagnosis",
    "Exchange",
    "ForgetResult",
    "Forgotten",
    "ImportResult",
    "Journal",
    "JournalError",
    "Kind",
    "LearnResult",
    "ListItem",
    "ListResult",
    "LogResult",
    "OutcomeResult",
    "Outgoing",
    "Project",
    "ReadResult",
    "Recap",
    "RecapEntry",
    "Record",
    "Remedy",
    "RememberResult",
    "Renumbered",
    "ResumeResult",
    "ReviewItem",
    "RuleResult",
    "SaveResult",
    "SavedFile",
    "SearchHit",
    "SearchNotesResult",
    "SearchResult",
    "SessionResult",
    "SharedFile",
    "SharedFolder",
    "SkippedFile",
    "Step",
    "SyncPlan",
    "SyncResult",
    "SyncStatus",
    "TodoResult",
    "Trust",
    "WhyResult",
    "__version__",
    "run",
]

# Each name is loaded on first use, because a hook starts on every prompt and needs none of them.
_MODULES = {
    "Journal": "api",
    "run": "request",
    "Check": "doctor",
    "Diagnosis": "doctor",
    "BackfillResult": "operations.backfilling",
    "Backfilled": "operations.backfilling",
    **dict.fromkeys(["Conversation", "Exchange", "Step"], "operations.conversations"),
    "SavedFile": "operations.exporting",
    "ImportResult": "operations.importing",
    "Project": "operations.projects",
    "Record": "operations.public_records",
    "Trust": "operations.public_records",
    "SharedFile": "operations.sharing",
    "SharedFolder": "operations.sharing",
    "SkippedFile": "operations.sharing",
    "Remedy": "operations.review",
    "ReviewItem": "operations.review",
    "Forgotten": "operations.forgetting",
    "Recap": "operations.recap",
    "RecapEntry": "operations.recap",
    "Kind": "records.model",
    "SyncPlan": "operations.syncing",
    "SyncResult": "operations.syncing",
    "Outgoing": "sync.outgoing",
    "Behind": "records.synced_projects",
    "Renumbered": "sync.report",
    "SyncStatus": "sync.status",
}


def __dir__() -> list[str]:
    return list(__all__)


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'journal' has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module(f"journal.{_MODULES.get(name, 'tools.results')}"), name)
