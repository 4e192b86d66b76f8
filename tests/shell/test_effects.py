"""What a call reads, writes and destroys."""

import pytest

from journal.shell import calls, effects


def paths(function, line):
    return " ".join(path for call in calls.of_line(line) for path in function(call))


@pytest.mark.parametrize(
    ("line", "written", "trees"),
    [
        ("cd a && echo x >b 2>/dev/null; >c; git -C d log >>e", "a/b a/c a/e", ""),
        ("sed -Ei s/a/b/ Makefile; sed -i '' -e s/a/b/ .env; sed -n 1p x", "Makefile .env", ""),
        ("perl -0pi -e s/a/b/ a.js", "a.js", ""),
        ("rm -rf . {a,b}/c; rm *.lock", ". a/c b/c *.lock", ". a/c b/c"),
        ("cp ../o/yarn.lock .; cp -t d a b; mv a.py b.py; mv x y", "yarn.lock d/a d/b a.py b.py x y", "x y"),
        ("git restore -s HEAD .; git checkout HEAD~1 -- a.js; git rm b.js", ". a.js b.js", "."),
        ("git restore --staged a; git rm --cached a; git checkout v1.2; git checkout -b a main; git rm -n a", "", ""),
        ("git apply <<EOF\n--- a/x.c\n+++ b/x.c\n--- removed\nEOF\npatch -p1 y.c <z", "x.c y.c", ""),
        ("apply_patch <<EOF\n*** Update File: a b.js\n*** Move to: c.js\nEOF", "a b.js c.js", ""),
        ("gofmt -w a.go; gofmt -l b.go; ruff format src; black --check c.py; prettier --write .", "a.go src/**", ""),
        ("find a -name '*.o' -delete; find b -exec rm {} +; find c", "a/**/*.o b/**/*", ""),
        ("cd $X; rm a /b $Y/c", "/b", ""),
    ],
)
def test_what_a_line_writes(line, written, trees):
    assert (paths(effects.writes, line), paths(effects.writes_below, line)) == (written, trees)


def test_a_pattern_or_a_count_is_no_file_that_was_read():
    assert paths(effects.reads, "cd s; grep -A 3 x a; head -n 5 b; sed -n 1p c; rg -e x d; rm e") == "s/a s/b s/c s/d"


@pytest.mark.parametrize(
    ("question", "yes", "no"),
    [
        (
            effects.only_looks,
            "git -C x log; git branch -a; gh pr view 1; docker logs a; rtk git status; tool --help; gh api user",
            "echo a >b; sed -i s/a/b/ c; git branch -D a; git tag -a v1; git stash; find -delete; gh api a -f b=c",
        ),
        (
            effects.previews,
            "git push --dry-run; git clean -fdn; make -n a; terraform plan; npm publish --help",
            "git commit -n; kubectl apply --dry-run=none; helm install a --version 1; git commit -m --help",
        ),
        (
            effects.destroys,
            "sudo rm -rf data; dropdb a; psql -c 'TRUNCATE a'; git push -f; git checkout .; docker compose down",
            "rm -rf node_modules; grep delete a; git commit -m 'Remove it'; git clean -n; npm install",
        ),
    ],
)
def test_what_a_call_does(question, yes, no):
    assert [call.text for call in calls.of_line(f"{yes}; {no}") if question(call)] == [
        call.text for call in calls.of_line(yes)
    ]
