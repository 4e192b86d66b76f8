import runpy

from support import ROOT, command


def test_the_reference_page_is_current():
    script = runpy.run_path(str(ROOT / "scripts" / "make_tool_reference.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), "run scripts/make_tool_reference.py"


def test_help_gives_a_tools_arguments():
    page = command("help", "journal_todo").stdout
    assert "integer from 0 to 100" in page
    assert "one of pending, in_progress, completed" in page
