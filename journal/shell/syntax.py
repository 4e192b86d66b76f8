"""Splits a command line into its commands, as a shell would, and runs nothing."""

import re

from journal import limits

_TOKEN = r"""(?x) (?: [ \t\r] | \\\n | \#.* )*+ (?:
    (?P<redirection> &>>? | \d{0,2} (?: <<< | <<-? | [<>]& | >[>|]? | < ) (?!\() )
  | (?P<operator> && | \|[|&]? | [;&\n)] | \((?!\() | \Z ) )?"""
_ANYWHERE = r"""| (?P<quote>") | (?P<opens>\$\() | `(?P<script>[^`]*+)` | \\\n"""
_QUOTED = rf"""(?xs) (?P<text> [^"\\$`]++ | \$(?!\([^(]) | \\(?![\\"$`\n]) ) {_ANYWHERE} | \\(?P<escaped>.)"""
# Arithmetic, an array and a test in double brackets hold no commands.
_UNQUOTED = rf"""(?xs) \$?'(?P<literal>[^']*+)'? | (?P<text> \$?\(\(.{{0,200}}?\)\) | (?<==)\([^()]*+\)
  | \[\[\ .{{0,200}}?\ \]\] | [^\s;&|()<>`'"\\$]++ | \$(?!\() ) | (?P<feeds>[<>]\() {_ANYWHERE} | \\(?P<escaped>.)"""
_MAX_DEPTH, _MAX_TOKENS = 8, 20_000


class Command:
    """A simple command, or a subshell."""

    def __init__(self) -> None:
        self.words: list[str] = []  # without quotes
        self.written: list[str] = []  # the same words, as they were written
        self.outputs: list[str] = []
        self.document = ""  # the text of a here-document or a here-string
        self.substitutions: list[list[Command]] = []
        self.subshell: list[Command] = []
        self.then = ";"  # the operator after it: ";", "&", "&&", "||" or "|"


def commands(line: str, depth: int = 0) -> list[Command]:
    """Return the line's commands, in order. What lies past the limits stands as one command, "…"."""
    scanner = _Scanner(line[: limits.TEXT])
    found = scanner.commands(depth, is_enclosed=False)
    return found + commands("…") if scanner.place < len(line) else found


class _Scanner:
    def __init__(self, line: str) -> None:
        self.line, self.place, self.tokens = line, 0, 0
        self.awaited: list[tuple[str, Command]] = []  # here-documents that start on the next line

    def commands(self, depth: int, *, is_enclosed: bool = True) -> list[Command]:
        found, command, redirection, pattern = [], Command(), "", re.compile(_TOKEN)
        while self.tokens < _MAX_TOKENS and (token := pattern.match(self.line, self.place)):
            self.place, self.tokens, operator = token.end(), self.tokens + 1, token["operator"]
            if token["redirection"]:
                redirection = token["redirection"]
            elif operator is None:
                self._word(command, redirection, depth)
                redirection = ""
            elif operator == "(":
                command.words, command.written = [], []  # a function's name
                command.subshell = self.commands(depth + 1) if depth < _MAX_DEPTH else []
            else:
                # A parenthesis that closes nothing ends a pattern of `case`.
                if (command.words or command.subshell or command.outputs) and (operator != ")" or is_enclosed):
                    command.then = {"&&": "&&", "||": "||", "&": "&", "|": "|", "|&": "|"}.get(operator, ";")
                    found.append(command)
                if not operator or (operator == ")" and is_enclosed):
                    break
                command, redirection = Command(), ""
                if operator == "\n":
                    self._documents()
        return found

    def _word(self, command: Command, redirection: str, depth: int) -> None:
        start, word, is_quoted = self.place, "", False
        while part := re.compile(_QUOTED if is_quoted else _UNQUOTED).match(self.line, self.place):
            self.place, kind = part.end(), part.lastgroup
            if kind == "quote":
                is_quoted = not is_quoted
            elif kind in ("opens", "feeds", "script") and depth < _MAX_DEPTH:
                inner = commands(part[kind], _MAX_DEPTH) if kind == "script" else self.commands(depth + 1)
                command.substitutions.append(inner)
                word += self.line[part.start() : self.place]
            elif kind:
                word += part[kind]
        if self.place == start:
            self.place += 1  # a character that starts nothing
        elif not redirection:
            command.words.append(word)
            command.written.append(self.line[start : self.place])
        elif redirection.endswith("<<<"):
            command.document = word
        elif "<<" in redirection:
            self.awaited.append((word, command))
        elif ">" in redirection and not (redirection[-1] == "&" and (word.isdigit() or word == "-")):
            command.outputs.append(word)

    def _documents(self) -> None:
        for delimiter, command in self.awaited:
            lines = []
            for line in re.compile(r".*\n?").finditer(self.line, self.place):
                self.place = line.end()
                if line[0].strip() == delimiter:
                    break
                lines.append(line[0])
            command.document = "".join(lines)
        self.awaited = []
