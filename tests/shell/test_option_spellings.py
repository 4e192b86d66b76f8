"""A guard on one spelling of an option holds for the others."""

import pytest

from journal.shell import calls, matching


@pytest.mark.parametrize(
    ("guard", "stops", "lets_through"),
    [
        ("git push --force", "git -C x push -f origin main", "git push --force-with-lease"),
        ("git push -f", "git push origin --force", "git push -d origin old"),
        ("git commit --no-verify", "git commit -anm x", "git commit -m -n"),
        ("rm -rf", "rm --recursive --force a", "rm -R a"),
        ("npm install -g", "npm install --global a", "npm install a"),
        ("make --force", "make --force", "make -f other.mk"),
    ],
)
def test_a_guard_knows_the_usual_spellings(guard, stops, lets_through):
    assert [matching.starts_with(calls.one(line), guard) for line in (stops, lets_through)] == [True, False]
