"""Named integers, read once and written once per transaction however often they change."""

from journal.storage.database import Database


class Counters:
    def __init__(self, db: Database) -> None:
        self._db = db

    def __getitem__(self, name: str) -> int:
        return self._values().get(name, 0)

    def __setitem__(self, name: str, value: int) -> None:
        self._changing(name)[name] = value

    def advance(self, name: str, at_least: int = 0) -> int:
        """The counter's next value."""
        values = self._changing(name)
        values[name] = value = max(values.get(name, 0) + 1, at_least)
        return value

    def _changing(self, name: str) -> dict[str, int]:
        changed = self._db.memo.get("changed counters")
        if changed is None:
            changed = self._db.memo["changed counters"] = set()
            self._db.before_commit(self._save)
        changed.add(name)
        return self._values()

    def _values(self) -> dict[str, int]:
        values: dict[str, int] | None = self._db.memo.get("counters")
        if values is None:
            values = self._db.memo["counters"] = dict(self._db.rows("SELECT name, value FROM counters"))
        return values

    def _save(self) -> None:
        values, changed = self._values(), self._db.memo.pop("changed counters")
        self._db.execute_many("REPLACE INTO counters VALUES (?, ?)", [(name, values[name]) for name in changed])
