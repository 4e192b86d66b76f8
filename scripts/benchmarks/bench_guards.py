"""Tries some guards on every shell command of real transcripts, beside a plain search for the same text."""

import re
from pathlib import Path

import transcripts
from common import argument_parser, print_header, print_row

from journal.shell.guards import guards_command

STARTS = ("git push", "git commit", "git stash", "git commit --amend", "git reset --hard", "rm -rf", "gh pr create")


def match(options):
    ran = []  # each command's conversation and its line
    for path in sorted(options.transcripts.glob("*/*.jsonl*")):
        conversation = transcripts.read(path.name.removesuffix(".gz"), transcripts.lines_of(path))
        for line in filter(None, map(transcripts.command_run, conversation.steps)):
            ran.append((conversation.id, line))
    print(f"{len(ran):,} commands in {len({each[0] for each in ran})} conversations")
    print_header("Guard", "commands matched", "guard alone", "search alone", "conversations stopped")
    for start in STARTS:
        rule, text = {"commands": [start]}, re.compile(rf"\b{re.escape(start)}\b")
        by_guard = {place for place, each in enumerate(ran) if guards_command(rule, each[1])}
        by_search = {place for place, each in enumerate(ran) if text.search(each[1])}
        stopped = {ran[place][0] for place in by_guard}
        print_row(start, *map(len, (by_guard, by_guard - by_search, by_search - by_guard, stopped)))
        for place in sorted(by_guard ^ by_search) if options.show else ():
            line = ran[place][1]
            around = max((found.start() if (found := text.search(line)) else line.find(start.split()[-1])) - 70, 0)
            print(f"    {'guard ' if place in by_guard else 'search'} {line[around : around + 120]!r}")


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("transcripts", type=Path, help="a folder with one folder of transcripts for each project")
    parser.add_argument("--show", action="store_true", help="print where the guard and the search differ")
    match(parser.parse_args())


if __name__ == "__main__":
    main()
