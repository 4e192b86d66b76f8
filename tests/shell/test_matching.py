"""Guards catch what an agent would ordinarily type, and nothing that only looks like it."""

import pytest

from journal.shell import calls, effects, matching


@pytest.mark.parametrize(
    ("start", "stopped", "passed"),
    [
        (
            "git push",
            [
                *("make && git -C x push", "(git push)", "a |\ngit push", "A=1 /usr/bin/git push", "{ git push; }"),
                *("sudo -u bob git push", 'echo "$(git push)"', "echo `git push`", "git -c a=b --no-pager push"),
                *("'git' \"push\"", "git \\\n push", "for r in a b; do git push $r; done", "env -i A=1 git push"),
                *("bash <<'EOF'\nset -e\ngit push\nEOF", "cat >a <<EOF\n" + "text\n" * 30_000 + "EOF\ngit push"),
            ],
            [
                *("echo git push", "git --no-pager stash push", "git --no-pager log --grep push", "git", "", "'", "$("),
                *("# git push", "cat <<EOF\ngit push\nEOF", "echo '$(git push)'", "sudo echo git push"),
            ],
        ),
        ("git push --force", ["git push origin main --force"], ["git push", "git push --force-with-lease"]),
        ("git commit -n", ["git commit -nm wip"], ["git commit -uno -m wip", "git commit -m -n"]),
        ("rm -rf", ["rm -fr a", "rm -r -f a", "find . -exec rm -rfv {} +", "ls | xargs rm -rf"], ["rm -r a"]),
        ("sudo", ["a && sudo -n b", "sudo sh -c 'a; b'"], ["man sudo"]),
        ("npx", ["npx tsc"], ["tsc"]),
        ("pip install", ["python3 -m pip install a", "pip3 install a"], ["pip3 list", "command -v pip install"]),
        ("prisma migrate", ["pnpm prisma migrate", "npx prisma@latest migrate"], ["pnpm add prisma"]),
        ("knex migrate", ["yarn knex migrate"], ["yarn add knex migrate"]),
        ("pip install", ["uv pip install a", "conda run -n a pip install b"], ["uv pip list"]),
        (
            "make migrate",
            ["make build migrate", "make A=1 migrate", "dotenv -e a -- make migrate"],
            ["make -C migrate"],
        ),
        ("docker compose down", ["docker-compose -f a.yml down"], ["docker-compose up"]),
        ("docker-compose down", ["docker compose down"], ["docker compose up"]),
        ("kubectl delete", ["kubectl -n prod delete pod a"], ["kubectl get delete"]),
    ],
)
def test_a_command_guard(start, stopped, passed):
    lines = stopped + passed
    assert [line for line in lines if any(matching.starts_with(call, start) for call in calls.of_line(line))] == stopped


@pytest.mark.parametrize(
    ("glob", "stopped", "passed"),
    [
        (
            "vendor/**",
            ["rm -rf vendor", "rm -rf .", "rm -rf ven*", "rm */a.js", "(cd src; ls); rm vendor/a", "git restore ."],
            ["rm -rf src/vendor", "rm -rf ../vendor", "(cd vendor; ls); echo >a", "rm *.log", "cp vendor/a ."],
        ),
        (
            "vendor/**",
            [
                *("find vendor -print0 | xargs -0 rm", "grep -rl a vendor | xargs -I {} sed -i s/a/b/ {}"),
                *('for f in src/a vendor/*.py; do sed -i s/a/b/ "$f"; done', "sed -i s/a/b/ $(grep -rl a vendor)"),
                *("tar xzf a.tgz -C vendor", "unzip a.zip -d vendor/a", "git clone --depth 1 ../a vendor/a"),
                *("wget -P vendor a", "patch -p1 -d vendor <a.diff"),
            ],
            [
                *("find vendor | xargs grep a", "find src | xargs rm", "find . | grep -v vendor | xargs rm"),
                *("for f in vendor/*; do cp $f src/; done", "tar czf a.tgz -C vendor .", "git clone vendor/a b"),
                *("find . -name '*.pyc' -not -path './vendor/*' -delete", "find vendor; ls src | xargs rm"),
            ],
        ),
        ("db/migrations/**", ["rm -r db", "mv db old", "find db -name '*.sql' -delete"], ["rm db/a", "rm -r db/seeds"]),
        ("yarn.lock", ["rm *.lock", "rm web/*.lock", "cp ../a/yarn.lock ."], ["rm -rf dist", "rm -rf dist/*"]),
        (".env", ["sed -i s/a/b/ .env", "rm .e*"], ["rm *", "find . -name '*.pyc' -delete"]),
        ("/setup.py", ["rm *.py"], ["rm src/*.py"]),
    ],
)
def test_a_path_guard(glob, stopped, passed):
    def touches(call):
        return any(matching.may_touch(glob, path, path in effects.writes_below(call)) for path in effects.writes(call))

    assert [line for line in stopped + passed if any(map(touches, calls.of_line(line)))] == stopped
