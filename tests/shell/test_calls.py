"""The calls of a command line, and their folders."""

import pytest

from journal.shell import calls


@pytest.mark.parametrize(
    ("line", "ran"),
    [
        ("A=1 timeout -k 2 5 /bin/rm -f 'a b' 2>&1 >log", ["rm -f a b"]),
        ("python3.12 -u -m pip install a; pip3 list", ["pip install a", "pip list"]),
        ("npx -y prisma@latest db; pnpm -F web dlx tsc; uv run --with a pytest", ["prisma db", "tsc", "pytest"]),
        ("mise exec node@20 -- rtk test bun run test", ["bun run test"]),
        ("bash -lc 'a; eval b c'", ["a", "b c"]),
        ("bash <<'EOF'\na\nEOF\ncat <<EOF\nb\nEOF\necho c | sh", ["a", "cat", "echo c", "c"]),
        ('a "$(b "c)")" `d` <(e)', ["b c)", "d", "e", 'a $(b "c)") `d` <(e)']),
        ("X=(a b); f() { c; }; echo $((1 > 2)) # d", ["c", "echo $((1 > 2))"]),
        ("if a; then b; fi; ls | xargs -n 1 rm", ["a", "b", "ls", "rm"]),
        ("command -v git", ["command -v git"]),
    ],
)
def test_a_line_runs_what_a_shell_would(line, ran):
    assert [" ".join(call.words) for call in calls.of_line(line)] == ran


@pytest.mark.parametrize("delimiter", ["'EOF'", "EOF"])
def test_a_commit_message_with_quotes_holds_no_commands(delimiter):
    line = f'git commit -m "$(cat <<{delimiter}\nFix the 5" screen :)\ngit push is next; rm -rf too\nEOF\n)" && make'
    assert [call.words[:2] for call in calls.jobs(line)] == [("git", "commit"), ("make",)]


@pytest.mark.parametrize(
    ("line", "folder"),
    [
        ("cd a && cd ../b/ && make", "b"),
        ("(cd a; ls); make", ""),
        ("cd a; (cd b; make)", "a/b"),
        ("cd a && cd - && make", ""),
        ("pushd a; pushd b; popd; make", "a"),
        ("cd a; make -C b test", "a/b"),
        ("git -C /x commit -C HEAD", "/x"),
        ("npm test --prefix=web", "web"),
        ("bash -c 'cd a'; make", ""),
        ("cd $(mktemp -d); cd a; make", None),
        ("cd $X; cd /a; make", "/a"),
        ("cd -; make", None),
    ],
)
def test_a_call_knows_its_folder(line, folder):
    assert calls.of_line(line)[-1].folder == folder


def test_a_jobs_text_runs_it_again():
    (job,) = calls.jobs("cd web && cat a && CI=1 timeout 9 make -C 'a b' test 2>&1 | tee log | python sum.py")
    (again,) = calls.of_line(job.text)
    assert (job.text, job.start) == ("CI=1 timeout 9 make -C 'a b' test", "web")
    assert (again.words, again.folder) == (("make", "test"), "a b")
