"""Failed commands, and the fixes that they learn."""

import json
import time
from contextlib import closing
from pathlib import Path

import pytest
from host_events import Host, errors, learn, log, runs
from support import command as run_journal
from support import repository

from journal.__main__ import main
from journal.context import Context
from journal.conversations import store

HOSTS = ("claude", "codex", "gemini")
NO_YAML = "Traceback (most recent call last):\n  File \"app.py\", line 3\nModuleNotFoundError: No module named 'yaml'"

pytestmark = pytest.mark.usefixtures("no_hook_failed")


@pytest.mark.parametrize("name", HOSTS)
def test_an_error_learns_its_fix_and_brings_it_back(j, db, name):
    host = Host(name, db)
    assert host.run("python app.py", NO_YAML, 1) is None
    host.run("cat requirements.txt | grep yaml", "")
    host.edit("requirements.txt")
    host.run("pip install pyyaml", "Successfully installed")
    noted = log(j, "The package is named differently from its import")
    host.run("python app.py 2>&1 | tail -5", "started")
    later = Host(name, db, "two")
    context = later.run("python worker.py", NO_YAML.replace("line 3", "line 9"), 1)
    assert all(part in context for part in ("pip install pyyaml", noted, "named differently"))
    assert "cat requirements" not in context
    assert later.run("python worker.py", NO_YAML, 1) is None
    assert errors(j) == [NO_YAML.splitlines()[-1]] * 3


def test_a_lesson_comes_with_its_error_even_after_the_digest_had_it(j, claude):
    lesson = learn(j, "Install pyyaml, not yaml", "ModuleNotFoundError: No module named 'yaml'")
    assert lesson in claude.start()
    assert claude.run("make", "error: linker `cc` not found", 2) is None
    assert claude.run("python b.py", "ModuleNotFoundError: No module named 'requests'", 1) is None
    assert lesson in claude.run("python app.py", NO_YAML, 1)


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("src/a.ts(12,5): error TS2345: Bad argument type", "src/a.ts(40,1): error TS2345: Bad argument type", True),
        ("Error: worker 812 died after 3.2s at 0x7f3a", "Error: worker 9914 died after 11s at 0x55d0", True),
        ("OSError: cannot lock /tmp/tmpab3x/db file", "OSError: cannot lock /tmp/tmpzz9q/db file", True),
        ("12:00:01 fatal: pool is closed now", "2026-01-05T09:10:11Z fatal: pool is closed now", True),
        ("FAILED t.py::test_a - boom\n1 failed in 2s", "FAILED t.py::test_a - boom\n1 failed, 3 passed in 9s", True),
        ("FAILED t.py::test_a - boom", "FAILED t.py::test_b - boom", False),
        ("Error: connect ECONNREFUSED 127.0.0.1:5432", "Error: connect ECONNREFUSED 127.0.0.1:6379", False),
        ("Error: the server answered 404", "Error: the server answered 503", False),
        ("@shop/core verify: error: DB_URL is not set", "[0] error: DB_URL is not set", True),
        ("error: DB_URL is not set\n(fail) cart > adds", "error: DB_URL is not set\n(fail) tax > rounds", True),
        ("--- FAIL: TestA\npanic: no port to listen on", "--- FAIL: TestB\npanic: no port to listen on", True),
        ("error: it logs this one\n0 fail\nerror: no such rule", "error: it logs this one", False),
        ("error: logged by a test\nError: a\n(fail) cart", "error: logged by a test\nError: b\n(fail) tax", False),
        ("a: open /u/me/cache/go/1-a: permission denied", "b: open /u/me/cache/go/f-d: permission denied", True),
        ("KeyError: 'price'", "KeyError: 'name'", False),
    ],
)
def test_an_error_is_known_again_and_different_errors_are_not(db, claude, one, other, is_same):
    for host in (claude, Host("claude", db, "again")):
        host.run("make check", one, 1), host.run("./repair"), host.run("make check")
    assert bool(Host("claude", db, "two").run("make check", other, 1)) == is_same


def test_a_failure_is_logged_briefly(j, claude):
    claude.run("make " + "x" * 5000, "compiling\n" * 200_000 + "error: the linker ran out of memory\nbye", 2)
    (run,) = runs(j)
    assert (run.status, run.error) == (2, "error: the linker ran out of memory") and len(run.text) < 3100


@pytest.mark.parametrize("name", HOSTS)
def test_what_is_no_failure_is_not_logged(j, db, name):
    host = Host(name, db)
    host.run("grep -r coupon src", "", 1)
    host.run("git diff --exit-code", "-old\n+new", 1)
    host.run("cat old.log | tail", NO_YAML)
    host.run("./report", "Exit Code: 3\nerror: only quoted\nall good")
    host.run("sleep 99; make", "", 130, is_interrupt=True)
    assert errors(j) == []


def test_without_a_status_the_output_decides(j, db, claude):
    for command, output in (("python app.py", NO_YAML), ("pytest", "3 passed, 0 errors"), ("cat log", "error: old")):
        Host("codex", db).send("PostToolUse", tool_name="Bash", tool_input={"command": command}, tool_response=output)
    claude.run("pytest 2>&1 | tail -3", "FAILED t.py::test_tax - assert 1 == 2")
    assert [run.text for run in runs(j) if run.passed is False] == ["python app.py", "pytest 2>&1 | tail -3"]


UNFORMATTED = '$ biome check\n  × Formatter would have printed other content\nerror: script "lint" exited with code 1'
UNUSED = '$ biome check\n  × This variable total is unused.\nerror: script "lint" exited with code 1'
NO_SUBCOMMAND = "error: unrecognized subcommand 'bun'\n\nUsage: wrap [OPTIONS] <COMMAND>"
FAILED_TEST = "--- FAIL: TestRefund (0.01s)\nFAIL\nFAIL\tshop/pay\t0.2s"


def teach_formatting(host):
    host.run("bun run lint 2>&1", UNFORMATTED, 1)
    host.run("git stash", "Saved working directory")
    host.run("cd /shop && bun run lint:fix 2>&1 | tail -3", "Fixed 1 file.")
    host.run("bun run test", "12 pass\n0 fail")
    host.run("bun run lint", "Checked 9 files.")


def still_failing(db):
    return (Host("claude", db, "reader").start() or "").partition("Still failing")[2].partition("\n#")[0]


def test_a_fix_is_keyed_on_the_diagnostic_and_holds_only_what_fixed_it(db, claude):
    teach_formatting(claude)
    later = Host("claude", db, "two")
    assert later.run("bun run lint", UNUSED, 1) is None
    assert later.run("bun run lint | tail -1", UNUSED.splitlines()[-1]) is None
    assert "It passed after running `bun run lint:fix`." in later.run("bun run lint | tail", UNFORMATTED)


def test_edits_to_code_are_no_advice_unless_something_written_explains_them(j, db, claude):
    for name in ("two", "three"):
        claude.run("go test ./...", FAILED_TEST, 1)
        claude.edit("pay/refund.go")
        why = log(j, "Rounding twice loses a cent", "failure") if name == "three" else None
        claude.run("go test ./...", "ok  \tshop/pay")
        context = Host("claude", db, name).run("go test ./...", FAILED_TEST, 1)
        assert why in context if why else context is None


@pytest.mark.parametrize(
    ("failed", "error", "passed", "is_learned"),
    [
        ("wrap bun run test", NO_SUBCOMMAND, "bun run test", True),
        ("python app.py", "sh: python: command not found", "python3 app.py", True),
        ("go build ./...", "open /home/a/cache: operation not permitted", "GOCACHE=/tmp/go go build ./...", True),
        ("git gc --auto --prunes", "error: unknown option `prunes'", "git gc --auto", True),
        ("gh api a?b=c", "zsh:1: no matches found: a?b=c", "gh api 'a?b=c'", True),
        ("git merge a", "CONFLICT (content): Merge conflict in a.go", "nice git merge a", False),
        ("git push", "error: failed to push some refs; use --force", "git push --force", False),
        ("tool sync --bogus", "Error: unknown flag: --bogus", "tool version", False),
        ("git commit -m x", UNUSED, "HUSKY=0 git commit -m x", False),
        ("git commit -m x", UNUSED, "SKIP=ruff git commit -m x", False),
        ("bun run lint", UNUSED, "bun run test", False),
        ("pytest", "FAILED t.py::test_a - boom", "pytest u.py", False),
    ],
)
def test_another_command_is_a_fix_only_if_it_does_the_same_job(db, claude, failed, error, passed, is_learned):
    claude.run(failed, error, 2)
    claude.run(passed)
    context = Host("claude", db, "two").run(failed, error, 2)
    assert f"`{passed}` worked" in context if is_learned else context is None


def test_installing_a_program_is_a_step_and_no_other_form_of_it(db, claude):
    missing = "sh: protoc: command not found"
    claude.run("protoc", missing, 127)
    claude.run("man protoc")
    claude.run("brew install protoc")
    claude.run("protoc")
    assert "It passed after running `brew install protoc`." in Host("claude", db, "two").run("protoc", missing, 127)


@pytest.mark.parametrize(
    ("step", "is_offered"),
    [
        ("rm -f build/make.lock", True),
        ("rm -rf build/*", True),
        ("rm -rf *", False),
        ("rm -rf ./*", False),
        ("rm -rf .", False),
        ("rm -rf old", False),
        ("rm -rf build/make.lock src", False),
        ("kill -9 4242", False),
    ],
)
def test_a_fix_destroys_only_what_the_error_names(db, claude, step, is_offered):
    error = "error: another process holds build/make.lock."
    claude.run("make", error, 2)
    claude.run(step)
    claude.run("make")
    context = Host("claude", db, "two").run("make", error, 2)
    assert f"`{step}`" in context if is_offered else context is None


@pytest.mark.parametrize(
    "step",
    [
        "docker compose down -v",
        "sudo docker volume rm shop_data",
        "docker system prune -a",
        "npx prisma migrate reset",
        "npx prisma db push --accept-data-loss",
        "bin/rails db:drop",
        "dropdb shop",
        'psql shop -c "TRUNCATE orders"',
        "redis-cli FLUSHALL",
        "terraform destroy",
        "rsync -a --delete seed/ data/",
        "./scripts/wipe_data.sh",
        "rm data/shop.db",
        "pkill postgres",
    ],
)
def test_a_command_that_destroys_data_is_no_fix_even_if_the_error_names_the_data(db, claude, step):
    error = "error: data/shop.db has an unknown schema"
    claude.run("make", error, 2)
    claude.run(step)
    claude.run("docker compose up -d")
    claude.run("make")
    context = Host("claude", db, "two").run("make", error, 2)
    # Removing a file is an edit, which may have been the cure.
    assert context is None if step[:3] == "rm " else "It passed after running `docker compose up -d`." in context


def test_a_destructive_form_of_the_command_is_no_fix(db, claude):
    error = "error: the schema has drifted; pass --reset to start again"
    claude.run("dbtool migrate", error, 1)
    claude.run("dbtool migrate --reset")
    assert Host("claude", db, "two").run("dbtool migrate", error, 1) is None


def test_a_fix_that_was_followed_in_vain_is_offered_no_more(db, claude):
    teach_formatting(claude)
    second = Host("claude", db, "two")
    assert second.run("bun run lint", UNFORMATTED, 1)
    second.run("bun run lint:fix")
    second.run("bun run lint", UNFORMATTED, 1)
    assert Host("claude", db, "three").run("bun run lint", UNFORMATTED, 1) is None


def test_an_unknown_status_is_never_a_pass(j, db):
    codex = Host("codex", db)
    for command, output in (("python app.py", NO_YAML), ("pip install yaml", ""), ("python app.py", "")):
        codex.send("PostToolUse", tool_name="Bash", tool_input={"command": command}, tool_response=output)
    assert [run.passed for run in runs(j)] == [False, None, None]


@pytest.mark.parametrize(
    ("command", "output", "status"),
    [
        ("bun test | tail", "error: Database connection failed\n 12 pass\n 0 fail", 0),
        ("docker logs api | tail -20", "Error: connection reset\nINFO recovered", 0),
        ("gh issue view 70 | head -50", "Steps to reproduce\nerror: sync: push was refused", 0),
        ("gh run view 12 --log-failed | tail", "Error: connection reset", 0),
        ("ls | grep a; grep -ril zzz .", "a.py", 1),
        ("make && grep -c TODO out.txt", "built\n0", 1),
        ("git -C shop log -p | head", "error: in a message", 0),
    ],
)
def test_quoted_errors_and_searches_without_a_match_are_no_failures(j, claude, command, output, status):
    claude.run(command, output, status)
    assert errors(j) == []


@pytest.mark.parametrize(
    ("failed", "passed", "is_over"),
    [
        ("go test ./pay -run TestRefund -v", "go test ./...", True),
        ("go test ./pay -run TestRefund", "GOCACHE=/tmp/go go test ./pay 2>&1 | tail", True),
        ("go test ./pay", "mise run test:ci", True),
        ("pytest tests/test_pay.py::test_refund", "uv run pytest -q tests", True),
        ("make fmt && make test", "make test", True),
        ("go test ./...", "go test ./cart", False),
        ("go test ./pay", "go test ./pay -run TestOther", False),
        ("go test ./pay", "go test ./... -run TestOther", False),
        ("go test ./pay", "npm test", False),
        ("go test ./pay", "make lint", False),
    ],
)
def test_a_test_stops_failing_when_its_suite_passes(db, claude, failed, passed, is_over):
    claude.prompt("Fix refunds")
    claude.run(failed, FAILED_TEST, 1)
    claude.edit("pay/refund.go")
    claude.run(passed, "ok  \tshop/pay")
    assert ("TestRefund (" not in still_failing(db)) == is_over


def test_still_failing_names_each_check_once_with_its_last_error_and_no_one_off(db, claude):
    claude.prompt("Tidy up")
    teach_formatting(claude)
    claude.run("git push", "fatal: no upstream configured", 128)
    claude.run("bun run lint", UNUSED, 1)
    claude.run("bun run lint 2>&1 | head", UNFORMATTED)
    (line,) = still_failing(db).strip().splitlines()
    assert line.endswith('"`bun run lint`: × Formatter would have printed other content"')


def test_a_lesson_given_for_an_error_is_judged_by_the_next_run_and_stats_count_it(j, db, capsys):
    lesson = learn(j, "Install pyyaml, not yaml", "ModuleNotFoundError: No module named 'yaml'")
    said = []
    for name, status in (("one", 1), ("two", 0)):
        host = Host("claude", db, name)
        said.append(host.run("python app.py", NO_YAML, 1))
        host.run("python app.py | tail", NO_YAML)  # another look judges nothing
        host.run("pip install pyyaml")
        host.run("python app.py", NO_YAML * status, status)
    read = j.call("journal_read", {"ref": lesson})
    assert (read["successes"], read["failures"]) == (1, 1)
    digest = Host("claude", db, "three").start()
    capsys.readouterr()
    assert main(["stats", "--db", str(db), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["injected"] == {
        "days": 30,
        "kinds": {
            "digest": {"times": 1, "characters": len(digest)},
            "error": {"times": 2, "characters": sum(map(len, said))},
        },
        "errors_gone": 1,
        "errors_back": 1,
    }


def test_a_fix_from_format_1_is_still_offered_without_its_noise(j, db, claude):
    fix = {"commands": ["git stash", "pip install pyyaml 2>&1 | tail -1"]}
    details = {"command": "python app.py", "error": NO_YAML.splitlines()[-1], "status": 1, "count": 2, "fix": fix}
    with closing(Context(str(db))) as ctx, ctx.db.write():
        draft = store.draft(ctx, "error", "e-0123456789", {}, ctx.clock.now())
        store.put(ctx, draft, "`python app.py` failed", details)
    assert "It passed after running `pip install pyyaml`." in claude.run("python app.py", NO_YAML, 1)


@pytest.mark.parametrize("line", ["pip install pytest", "uv add pytest", "brew install pytest", "man pytest"])
def test_installing_a_checker_is_no_run_of_it(db, claude, line):
    claude.prompt("Fix the tax test")
    claude.run("pytest", "FAILED t.py::test_tax - assert 1 == 2", 1)
    claude.run(line, "done")
    digest = Host("claude", db, "two").start()
    assert "test_tax" in digest.partition("## Still failing")[2] and "this project uses" not in digest


def test_a_note_on_an_error_is_found_among_many_exchanges(j, db, claude):
    note = j.log("The zeppelin mooring winch jams unless it is greased first")["ref"]
    for number in range(12):
        claude.prompt(f"Tidy up the footer, part {number}")
    assert note in Host("claude", db, "two").run("make", "Error: zeppelin mooring winch jams", 2)


@pytest.mark.parametrize(
    ("failed", "later", "is_over"),
    [("bun run lint", "bun run lint:fix", False), ("git merge main", "git status", True)],
)
def test_only_a_check_is_failing_and_only_until_it_passes(db, claude, failed, later, is_over):
    claude.prompt("Tidy up"), claude.run(failed, "error: something is in the way", 1), claude.run(later)
    assert (still_failing(db) == "") == is_over


@pytest.mark.parametrize("is_changed_afterwards", [False, True])
def test_only_a_file_that_changed_after_a_failure_marks_it_as_not_run_since(db, claude, is_changed_afterwards):
    def change():
        time.sleep(0.02)  # a file's time is coarser than the clock
        Path("cart.py").write_text("total = 1")

    repository(Path.cwd())
    claude.prompt("Add coupons to the cart")
    change(), claude.edit("cart.py")
    claude.run("pytest", "FAILED tests/test_cart.py::test_total", 1)
    if is_changed_afterwards:
        change()
    claude.stop("That is as far as I got.")
    assert "test_total" in still_failing(db) and ("not run since" in still_failing(db)) == is_changed_afterwards


@pytest.mark.parametrize(
    "error",
    [
        'src/pricing_rules.py:3: error: Name "foo" is not defined',
        "src/pricing_rules.py(3,4): error TS2304: Cannot find name",
        "ERROR tests/test_pricing_rules.py",
        "FAILED src/pricing_rules.py::test_x",
        "ImportError: cannot import name 'x' (/work/src/pricing_rules.py)",
    ],
)
def test_a_record_on_a_file_does_not_come_for_any_error_in_that_file(j, db, error):
    log(j, "Round half even in src/pricing_rules.py, as the accountants asked", "decision")
    assert Host("codex", db).run("make", error, 1) is None
    assert "Round half" in Host("codex", db).run("make", "error: src/pricing_rules.py does not round half even", 1)


def test_a_record_comes_for_its_file_or_its_error_and_not_for_both(j, db):
    Path("app.py").write_text("import yaml")
    noted = log(j, "ModuleNotFoundError: No module named 'yaml' needs pyyaml", "failure", files=["app.py"])
    one, other = Host("codex", db), Host("codex", db, "two")
    assert noted in one.run("cat app.py") and one.run("python app.py", NO_YAML, 1) is None
    assert noted in other.run("python app.py", NO_YAML, 1) and other.run("cat app.py") is None


@pytest.mark.parametrize(
    ("failed_in", "passed_in", "is_over"),
    [
        ("web", "api", False),
        ("web", "./web/", True),
        ("web", "{top}", False),
        ("web", "{top}/web", True),
        ("web", "{top}/api", False),
        ("web", "$TOP", True),
    ],
)
def test_a_pass_in_another_folder_does_not_end_a_failure(db, claude, failed_in, passed_in, is_over):
    claude.prompt("Build every package")
    claude.run(f"cd {failed_in} && npm run build", "error TS2304: Cannot find name 'zed'", 2)
    claude.run(f"cd {passed_in.format(top=Path.cwd())} && npm run build")
    assert ("TS2304" not in Host("claude", db, "two").start()) == is_over


def test_one_check_that_fails_in_two_folders_is_still_failing_in_both(db, claude):
    claude.prompt("Build every package")
    claude.run("cd web && npm run build", "error TS2304: Cannot find name 'zed'", 2)
    claude.run("cd api && npm run build", "error TS2307: Cannot find module 'pg'", 2)
    digest = Host("claude", db, "two").start()
    assert "TS2304" in digest and "TS2307" in digest


def test_one_error_in_two_folders_is_over_when_both_pass_and_the_digest_says_where_it_stands(db, claude):
    repository(Path.cwd())
    claude.prompt("Test every package")
    claude.run("cd api && pytest", NO_YAML, 1), claude.run("cd ../web && pytest", NO_YAML, 1, cwd=f"{Path.cwd()}/web")
    assert "`pytest` in api: " in still_failing(db) and "`pytest` in web: " in still_failing(db)
    claude.run("pytest", "3 passed", cwd=f"{Path.cwd()}/web")
    assert "`pytest` in api: " in still_failing(db) and "web" not in still_failing(db)
    claude.run("cd ../api && pytest", "3 passed", cwd=f"{Path.cwd()}/web")
    assert still_failing(db) == ""


@pytest.mark.parametrize("line", ["(cd {} && make deps) && pytest", "pytest && cd {} && ls"])
def test_a_folder_that_the_check_did_not_run_in_keeps_no_failure_open(db, claude, line):
    claude.prompt("Test it")
    claude.run(line.format("web"), NO_YAML, 2)
    assert "`pytest`: " in still_failing(db)
    claude.run(line.format("api"), "3 passed")
    assert still_failing(db) == ""


def test_a_lesson_that_its_file_brought_comes_once_for_its_error_and_is_judged_by_it(j, claude):
    Path("app.py").write_text("import yaml")
    ref = j.learn("In app.py, ModuleNotFoundError: No module named 'yaml' needs pyyaml", when="imports fail")["ref"]
    assert ref in claude.run("cat app.py")
    assert ref in claude.run("pytest", NO_YAML, 1) and claude.run("pytest", NO_YAML, 1) is None
    claude.run("pip install pyyaml"), claude.run("pytest", "3 passed")
    assert j.read(ref)["successes"] == 1


@pytest.mark.parametrize(
    ("failed", "where", "passed", "is_over"),
    [
        ("cd web && pytest && cd ../api && pytest", "", "cd web && pytest", True),
        ("cd {top} && pytest", "", "cd {top}-upstream && pytest", False),
        ("cd {top} && pytest", "", "cd {top} && pytest", True),
        ("cd web && pytest", " in web", "cd api && (test -d env || make env) && pytest", False),
        ("cd web && pytest", " in web", "cd api && export A=$(pwd) && pytest", False),
        ("(\n cd web\n make env\n)\npytest", "", "cd api && pytest", False),
        ("(cd web; pytest)", " in web", "(cd api; pytest)", False),
    ],
)
def test_a_failure_has_a_folder_only_where_the_line_makes_it_sure(db, claude, failed, where, passed, is_over):
    claude.prompt("Test it")
    claude.run(failed.format(top=Path.cwd()), NO_YAML, 2)
    assert f"`pytest`{where}: " in still_failing(db)
    claude.run(passed.format(top=Path.cwd()), "3 passed")
    assert (still_failing(db) == "") == is_over


def test_a_folder_that_could_not_be_entered_keeps_no_failure_open(db, claude):
    claude.prompt("Test it")
    claude.run("cd frontend && pytest", "bash: line 1: cd: frontend: No such file or directory", 1)
    claude.run("cd web && pytest", "3 passed")
    assert still_failing(db) == ""


def test_an_error_leaves_the_folder_where_another_took_its_place(db, claude):
    claude.prompt("Test every package")
    claude.run("cd web && pytest", NO_YAML, 1), claude.run("cd api && pytest", NO_YAML, 1)
    claude.run("cd web && pytest", "E   KeyError: 'total'", 1)
    for text in (still_failing(db), run_journal("--db", db, "recap").stdout):
        assert "`pytest` in api: ModuleNotFound" in text and "`pytest` in web: E" in text


NO_PORT = "Error: listen EPERM: operation not permitted 127.0.0.1"


def between(db, name, *commands, error=NO_PORT, edits=False, answer=""):
    host = Host("claude", db, name)
    host.prompt("Run the suite"), host.run("pnpm test", error, 1)
    for command in commands:
        host.run(command)
    if edits:
        host.edit("server.ts")
    host.run("pnpm test"), host.stop(answer)


@pytest.mark.parametrize(
    ("cured", "edits", "not_needed", "is_offered"),
    [(1, False, 0, False), (2, False, 0, True), (2, True, 0, False), (2, False, 2, False), (3, False, 2, True)],
)
def test_a_command_that_does_not_plainly_answer_must_have_cured_more_than_once(
    db, cured, edits, not_needed, is_offered
):
    for number in range(cured):
        between(db, f"cured{number}", "pnpm run format", edits=edits)
    for number in range(not_needed):
        between(db, f"other{number}")
    assert ("pnpm run format" in (Host("claude", db, "new").run("pnpm test", NO_PORT, 1) or "")) == is_offered


def test_a_formatter_is_no_fix_for_what_an_edit_mended(db, claude):
    (
        claude.run("bun run lint", UNUSED, 1),
        claude.run("bun run lint:fix"),
        claude.edit("a.ts"),
        claude.run("bun run lint"),
    )
    assert Host("claude", db, "two").run("bun run lint", UNUSED, 1) is None


@pytest.mark.parametrize(
    ("answer", "edits", "is_quoted"),
    [
        ("The sandbox lets nothing listen on 127.0.0.1, so it needed to run outside.", False, True),
        ("The sandbox lets nothing listen on 127.0.0.1, so it needed to run outside.", True, False),
        ("All of the forty tests of the warehouse pass now, as you wanted.", False, False),
    ],
)
def test_without_a_fix_another_conversation_hears_what_the_agent_concluded(db, answer, edits, is_quoted):
    between(db, "one", "pnpm run format", edits=edits, answer=answer)
    assert Host("claude", db, "one").run("pnpm test", NO_PORT, 1) is None
    said = Host("claude", db, "two").run("pnpm test", NO_PORT, 1)
    assert answer in said and "format" not in said if is_quoted else said is None


@pytest.mark.parametrize("error", ["error: expect(received).toBe(expected)", 'error: script "test" exited with code 1'])
def test_lines_that_fit_any_error_bring_no_advice(db, error):
    between(db, "one", "pnpm codegen", error=error), between(db, "two", "pnpm codegen", error=error)
    assert Host("claude", db, "new").run("pnpm test", error, 1) is None


@pytest.mark.parametrize(
    ("command", "output", "error"),
    [
        ("cat -A a.ts | head", "cat: illegal option -- A\nusage: cat [-belnstuv]", "cat: illegal option -- A"),
        ("grep -r x --include=*.go .", "zsh:1: no matches found: --include=*.go", "no matches found"),
        ("cat a; echo ===; cat b", "package a\n(eval):1: == not found", "== not found"),
        ("cat old.log", "zsh:1: no matches found: *.go", None),
    ],
)
def test_a_look_fails_if_a_word_of_it_is_refused(j, claude, command, output, error):
    claude.run(command, output)
    assert [error in each for each in errors(j)] == [True] * bool(error)
