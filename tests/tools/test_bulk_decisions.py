"""Comparing decisions must not make a large request slow."""

import journal


def test_only_the_first_decisions_of_a_request_are_compared(j, db):
    calls = [
        {"tool": "journal_log", "args": {"text": f"Serve on port {8000 + n}", "type": "decision"}} for n in range(22)
    ]
    results = journal.run({"calls": calls}, database=db)["results"]
    assert ["similar" in result for result in results] == [False, *[True] * 19, False, False]
    assert "similar" in j.log("Serve on port 9090", type="decision")
