"""Runs the core of the test suite on Windows Python under wine. Not part of CI.

Usage: python scripts/check_windows.py [--folder FOLDER] [PYTEST ARGUMENT ...]

It needs Linux on x86-64 with wine and micromamba. Windows Python comes from conda-forge, and pytest from PyPI; they are
installed into FOLDER (by default a temporary one) unless they are there already. Wine gets a scratch prefix there.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# From 3.12 on, `platform` asks WMI, for which wine 8 lacks a function.
PYTHON = "3.11"
CORE = [
    *("tests/records/test_todos.py", "tests/records/test_documents.py", "tests/records/test_lessons.py"),
    *("tests/search/test_search_results.py", "tests/storage/test_format.py", "tests/storage/test_concurrency.py"),
    *("tests/capture/test_live_transcript.py", "tests/hooks/test_hook_process.py", "tests/hosts/test_events.py"),
    "tests/hosts/test_registrations.py::test_what_setup_writes_runs_in_this_platforms_shell",
]


def install(folder):
    python = folder / "winpy"
    if not (python / "python.exe").exists():
        options = ("-y", "-q", "--platform", "win-64", "-c", "conda-forge", "-p", python)
        subprocess.run(["micromamba", "create", *options, f"python={PYTHON}"], check=True)
    packages = python / "Lib/site-packages"
    if not (packages / "pytest").exists():
        options = ("-q", "--platform", "win_amd64", "--python-version", PYTHON, "--only-binary", ":all:")
        # pip judges a requirement's markers by the platform that it runs on, and so would leave colorama out.
        names = ("pytest", "hypothesis", "colorama")
        subprocess.run([sys.executable, "-m", "pip", "install", *options, "--target", packages, *names], check=True)
    return python


def check(folder, arguments):
    python = install(folder)
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "LANG": "C.UTF-8",
        "WINEPREFIX": str(folder / "wine"),
        "WINEDEBUG": "-all",
        "WINEPATH": "Z:" + str(python / "Library/bin").replace("/", "\\"),
        # Wine's own C runtime sets no errno when a lock is refused, so Python's copy of Microsoft's has to be used.
        "WINEDLLOVERRIDES": "mscoree,mshtml=;ucrtbase=n,b",
    }
    subprocess.run(["wine", "winecfg", "-v", "win10"], env=environment, check=True, stdin=subprocess.DEVNULL)
    core = [] if any(word.startswith("tests") for word in arguments) else CORE
    command = ["wine", python / "python.exe", "-u", "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments, *core]
    # Under wine, Python can use its standard streams only if they are pipes.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=ROOT, env=environment, **pipes) as tests:
        while output := tests.stdout.read1():
            os.write(1, output)
    subprocess.run(["wineserver", "-w"], env=environment)
    return tests.returncode


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0], allow_abbrev=False)
    parser.add_argument("--folder", type=Path, help="where Windows Python and wine's prefix are kept")
    options, arguments = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as temporary:
        return check((options.folder or Path(temporary)).resolve(), arguments)


if __name__ == "__main__":
    sys.exit(main())
