"""Named integers, read once and written once per transaction however often they change."""

from journal.storage.database import Database


class Counters:
    def __init__(self, db: Database) -> None:
        self._db = db

    def __getitem__(self, name: str) -> int:
        return self._values().get(name, 0)

    def __setitem__(self, name: str, value: int) -> None:
        self._values()[name] = value
        self._db.memo.setdefault("changed counters", {})[name] = value
        self._db.before_commit(self._save)

    def _values(self) -> dict[str, int]:
        values: dict[str, int] | None = self._db.memo.get("counters")
        if values is None:
            values = self._db.memo["counters"] = dict(self._db.rows("SELECT name, value FROM counters"))
        return values

    def _save(self) -> None:
        self._db.execute_many("REPLACE INTO counters VALUES (?, ?)", self._db.memo.pop("changed counters").items())
