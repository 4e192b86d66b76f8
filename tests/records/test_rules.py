"""Rules as records, and their place in the digest."""

import subprocess

import pytest

from journal import Journal, JournalError


def refs(reply):
    return [item["ref"] for item in reply["results"]]


def test_a_rule_is_found_listed_read_replaced_and_exported(j, tmp_path):
    old = j.rule("Ask before pushing", commands=["git push"], scope="global")["ref"]
    assert old.startswith("r-") and refs(j.search("pushing")) == [old]
    added = j.rule("Pushing is fine", replaces=old[:6], commands=[])
    assert "guards none" in added["warning"] and refs(j.list("rule")) == [added["ref"]]
    assert (j.read(added["ref"])["replaces"], j.get(added["ref"]).scope) == ([old], "global")
    j.export(tmp_path / "all.jsonl")
    with Journal(tmp_path / "other.db") as other:
        assert other.import_from(tmp_path / "all.jsonl").added == {"rule": 2}
        assert other.read(old) == j.read(old) and other.doctor().ok


def test_the_same_words_widen_the_rule_that_is_there(j):
    first = j.rule("Ask first", commands=["git push"])
    again = j.rule("Ask  first ", commands=["npm publish", "git push"], paths=["dist/"])
    assert (again["ref"], again["existing"]) == (first["ref"], True)
    assert (j.read(first["ref"])["commands"], j.read(first["ref"])["paths"]) == (["git push", "npm publish"], ["dist/"])


@pytest.mark.parametrize(
    "arguments",
    [
        *({"commands": [start]} for start in ("make && git push", " ", "# x", "a > b", "x" * 300)),
        *({"paths": [glob]} for glob in ("", ".", "../a", "!a", "{a,b}" * 40)),
        {"commands": [f"c{number}" for number in range(51)]},
    ],
)
def test_a_guard_that_could_not_work_is_refused(j, arguments):
    with pytest.raises(JournalError, match=next(iter(arguments))):
        j.rule("Ask first", **arguments)
    assert j.list("rule")["total"] == 0


@pytest.mark.parametrize("budget", [800, 6000])
def test_rules_come_first_and_whole_in_a_full_digest_with_who_set_them(j, budget):
    subprocess.run("git init -q && git config user.name Dev", shell=True, check=True)
    text = "Ask before pushing, because " + "the pipeline deploys at once and " * (budget // 400) + "so on"
    j.rule(text, commands=["git push"])
    j.session("auth", goal="Move to signed tokens")
    for number in range(60):
        j.log(f"Choice {number} " * 20, type=("decision", "failure", "checkpoint")[number % 3])
    first = j.resume(budget=budget)["text"].split("\n## ")[1]
    assert first.startswith("Rules") and f'"{text}"' in first and 'for "Dev"' in first


def test_many_rules_leave_room_for_the_work(j):
    j.session("auth", goal="Move to signed tokens")
    j.log("Sign with RS256", type="decision")
    for number in range(200):
        j.rule(f"Rule number {number} must be followed")
    digest = j.resume()["text"]
    assert "signed tokens" in digest and "RS256" in digest and 'more: journal_list {"kind":"rule"}' in digest
