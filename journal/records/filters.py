"""Which records a list or a search looks at."""

from collections.abc import Sequence
from typing import NamedTuple

from journal.context import Context
from journal.records import model, projects
from journal.records.lookup import sql_word


class Filter(NamedTuple):
    """A choice of records: every field that is set must hold. Make `homes` with the function of that name."""

    homes: Sequence[int]
    kinds: Sequence[model.Kind] = ()
    statuses: Sequence[model.Status] = ()
    types: Sequence[str] = ()  # of events; other kinds pass
    without_types: Sequence[str] = ()
    project: int | None = None  # where it was made, even if it is global
    session: str | None = None
    conversation: str | None = None
    namespace: str | None = None
    tags: Sequence[str] = ()  # all of them
    any_tag: Sequence[str] = ()
    since: int | None = None
    until: int | None = None
    automatic: bool | None = None
    bulk: bool = False  # lets exchanges and their like pass; a list must then name `types`
    steps: bool = False  # in a search, an exchange's steps count as its text
    forgotten: bool = False
    has_blockers: bool = False  # of todos; open or completed
    has_until: bool = False  # of todos; past or future
    # Further SQL over the columns of `records`, with its parameters. Only `where` sets it.
    condition: tuple[str, Sequence[object]] | None = None

    @property
    def tag_choices(self) -> list[list[str]]:
        """Lists of tags, of each of which a record must have one."""
        return [[tag] for tag in self.tags] + ([list(self.any_tag)] if self.any_tag else [])

    def where(self, clause: str, *parameters: object) -> "Filter":
        """Return this filter with one more condition. It takes SQL, so it is only for records/ and search/."""
        earlier, values = self.condition or ("1", ())
        return self._replace(condition=(f"({earlier}) AND ({clause})", (*values, *parameters)))

    def exchanges(self) -> "Filter":
        """Return this filter for captured exchanges, in place of its own kinds and types."""
        return self._replace(kinds=("event",), types=("exchange",), automatic=True, bulk=True)

    def holding(self, text: str) -> "Filter":
        """Narrow to records whose title or text holds these very characters, but for the case of ASCII letters."""
        return self.where("(instr(lower(title), lower(?)) OR instr(lower(text), lower(?)))", text, text)

    def sql(self) -> tuple[str, list[object]]:
        """Return the filter as a WHERE clause and its parameters, for records/ and search/."""
        clauses = [f"home IN ({', '.join(map(str, self.homes))})", f"forgotten = {self.forgotten:d}"]
        values: list[object] = []

        def require(clause: str, *parameters: object) -> None:
            clauses.append(clause)
            values.extend(parameters)

        for column, words in (("kind", self.kinds), ("status", self.statuses)):
            if len(words) == 1:
                require(f"{column} = {sql_word(words[0])}")
            elif words:
                require(f"{column} IN ({', '.join(map(sql_word, words))})")
        if self.types:
            typed = f"type IN ({marks(self.types)})" + ("" if "note" in self.types else " AND type <> 'note'")
            require(typed if tuple(self.kinds) == ("event",) else f"(type IS NULL OR {typed})", *self.types)
        if self.without_types:
            require(f"(type IS NULL OR type NOT IN ({marks(self.without_types)}))", *self.without_types)
        for clause, value in (
            ("project = ?", self.project),
            ("session = ?", self.session),
            ("conversation = ?", self.conversation),
            ("namespace = ?", self.namespace),
            ("at >= ?", self.since),
            ("at <= ?", self.until),
        ):
            if value is not None:
                require(clause, value)
        for choice in self.tag_choices:
            require(f"EXISTS (SELECT 1 FROM tags WHERE tag IN ({marks(choice)}) AND record = records.id)", *choice)
        if self.automatic is not None:
            require(f"automatic = {self.automatic:d}")
        if not self.bulk:
            require(model.NOT_BULK)
        if self.has_blockers:
            require("""instr(details, '"after":')""")  # word for word as in the index todos_with_blockers
        if self.has_until:
            require("""instr(details, '"until":')""")  # word for word as in the index deferred_todos
        if self.condition:
            require(f"({self.condition[0]})", *self.condition[1])
        return " AND ".join(clauses), values


def homes(ctx: Context, scope: str = "auto") -> tuple[int, ...]:
    """Return the homes that a scope covers: "auto" is the project and what is global."""
    if scope == "all":
        return (model.EVERYWHERE, *(project.id for project in projects.every(ctx.db)))
    if scope == "global":
        return (model.EVERYWHERE,)
    return (ctx.project,) if scope == "project" else (ctx.project, model.EVERYWHERE)


def marks(values: Sequence[object]) -> str:
    """Return one SQL placeholder for each value."""
    return ", ".join("?" * len(values))
