"""Makes docs/report.png, the report of examples/demo.json. Needs playwright, and Chromium on PATH."""

import json
import os
import shutil
import sys
import time
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from journal import request
from journal.operations.opening import open_context
from journal.report.contents import ReportFilter
from journal.report.page import render


def demo_page() -> str:
    """Return the demo's report. Its journal is in memory, so the page is made before the context closes."""
    demo = json.loads((ROOT / "examples" / "demo.json").read_text(encoding="utf-8"))
    with closing(open_context(":memory:", project=demo["project"], clock=demo["clock"], seed=demo["seed"])) as ctx:
        request.run_plan(ctx, request.plan_of(demo["calls"]))
        return render(ctx, ReportFilter())


def main() -> None:
    from playwright.sync_api import sync_playwright

    os.environ["TZ"] = "UTC"
    time.tzset()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-lcd-text"])
        page = browser.new_page(viewport={"width": 1200, "height": 995}, color_scheme="light")
        page.set_content(demo_page())
        page.screenshot(path=ROOT / "docs" / "report.png")


if __name__ == "__main__":
    main()
