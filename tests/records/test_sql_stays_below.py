"""Only storage, records, conversations and search deal in the journal's SQL."""

import re

from support import ROOT

OWNERS = ("storage", "records", "conversations", "team", "search")
TAKES_SQL = re.compile(
    r"\bdb\.(execute|execute_many|rows|column|value)\(|\blookup\.(select|first|sql_word)\(|\blisting\.ids_by\("
    r"|\.where\(|\.sql\(|\bcondition="
)


def test_no_other_folder_calls_a_function_that_takes_sql():
    package = ROOT / "journal"
    callers = {
        path.relative_to(package).parts[0]
        for path in package.rglob("*.py")
        if TAKES_SQL.search(path.read_text(encoding="utf-8"))
    }
    assert callers == set(OWNERS)
