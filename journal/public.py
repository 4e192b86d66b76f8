"""The public names. To import one here is to put it in `journal.__all__`."""

# ruff: noqa: I001 - it would give each name a statement of its own

from journal.api import Journal as Journal, run as run
from journal.doctor import Check as Check, Diagnosis as Diagnosis
from journal.operations.backfilling import Backfilled as Backfilled, BackfillResult as BackfillResult
from journal.operations.conversations import Conversation as Conversation, Exchange as Exchange, Step as Step
from journal.operations.exporting import SavedFile as SavedFile
from journal.operations.forgetting import Forgotten as Forgotten
from journal.operations.guard_past import Past as Past
from journal.operations.importing import ImportResult as ImportResult
from journal.operations.projects import Project as Project
from journal.operations.proposals import Proposal as Proposal, Quote as Quote
from journal.operations.public_records import Record as Record, Trust as Trust
from journal.operations.recap import Recap as Recap, RecapEntry as RecapEntry
from journal.operations.reflecting import Reflection as Reflection
from journal.operations.review import Remedy as Remedy, ReviewItem as ReviewItem
from journal.operations.sharing import (
    SharedFile as SharedFile,
    SharedFolder as SharedFolder,
    SkippedFile as SkippedFile,
)
from journal.operations.syncing import SyncPlan as SyncPlan, SyncResult as SyncResult
from journal.records.model import Kind as Kind
from journal.sync.outgoing import Outgoing as Outgoing
from journal.sync.report import Renumbered as Renumbered
from journal.sync.status import Behind as Behind, SyncStatus as SyncStatus
from journal.tools.results import (
    AddNoteResult as AddNoteResult,
    DeleteNoteResult as DeleteNoteResult,
    ForgetResult as ForgetResult,
    LearnResult as LearnResult,
    ListItem as ListItem,
    ListResult as ListResult,
    LogResult as LogResult,
    OutcomeResult as OutcomeResult,
    ReadResult as ReadResult,
    RememberResult as RememberResult,
    ResumeResult as ResumeResult,
    RuleResult as RuleResult,
    SaveResult as SaveResult,
    SearchHit as SearchHit,
    SearchNotesResult as SearchNotesResult,
    SearchResult as SearchResult,
    SessionResult as SessionResult,
    TodoResult as TodoResult,
    WhyResult as WhyResult,
)
