"""Command lines split as a shell would split them."""

import pytest

from journal.text import shell


@pytest.mark.parametrize("delimiter", ["'EOF'", "EOF"])
def test_a_commit_message_with_quotes_holds_no_commands(delimiter):
    line = f'git commit -m "$(cat <<{delimiter}\nFix the 5" screen\ngit push is next; rm -rf too\nEOF\n)" && make'
    assert [command.words[:2] for command in shell.commands(line)] == [["git", "commit"], ["make"]]
