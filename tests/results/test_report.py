"""`report`, in each format."""

import html
import json
import os
import re

import pytest
from support import WAIVES, need

#: A failure's message that must stay text in HTML and in Markdown.
EVIL = "</pre><script>document.title='hacked'</script> ``` @everyone"


@pytest.fixture
def recorded(project):
    """Two shards with a pass, a failure and a waived test. Records are in `r`, and JUnit XML in `xml`."""
    source = f"""
        import time
        def test_ok(): time.sleep(0.2)
        def test_bad(): raise ValueError({EVIL!r})
        def test_w(): pass
    """
    project.write("test_a.py", source)
    project.write(WAIVES, "test_a.py::test_w SKIP (PROJ-1)\n")
    project.write(
        ".test_durations", {"test_a.py::test_ok": 90, "test_a.py::test_bad": 5, "test_a.py::test_w": 1}
    )
    project("plan", "--splits", 2, "-o", "plan.json")
    for number, line in enumerate(project("command", "--plan", "plan.json", "--record", "r").lines):
        project.execute(line, f"--junitxml=xml/{number}.xml", code=(0, 1))
    return project


def test_text_and_markdown(recorded):
    for results in (["r", "--plan", "plan.json"], ["r"], ["xml"]):
        text = recorded("report", *results).out
        assert re.search(r"1 passed +1m30s +0\.\d\ds", text)  # results, predicted, actual
        assert "at test_a.py:3" in text
        assert "waived for PROJ-1: test_a.py::test_w" in text
        assert text.endswith("FAILED: 1 passed, 1 failed, 1 skipped in 2 shards\n")
    assert f"````text\nValueError: {EVIL}\n````" in recorded("report", "r", "--format", "markdown").out
    assert recorded("report", "r", "--format", "json").json["ok"] is False


def seen_in_chromium(project, page, tmp_path):
    """The page's `title`, its `text`, and its `bars` as pairs of a class and a width in pixels."""
    # The frame lets a script of the test's measure the page, which itself allows none.
    measure = """<script>function done() {
        const page = frames[0].document;
        const bars = [...page.querySelectorAll('.lane i')].map(bar => [bar.className, bar.offsetWidth]);
        document.title = JSON.stringify({title: page.title, text: page.body.innerText, bars});
    }</script>"""
    iframe = f'<iframe width=1000 srcdoc="{html.escape(page)}" onload="done()"></iframe>'
    frame = project.write("frame.html", (measure + iframe).encode())
    quiet = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync"
    )
    root = ["--no-sandbox"] if os.geteuid() == 0 else []
    dom = project.run(
        "chromium", *quiet.split(), *root, f"--user-data-dir={tmp_path}/browser", "--dump-dom", frame.as_uri()
    ).out
    return json.loads(html.unescape(re.search("<title>({.*?})</title>", dom)[1]))


def test_the_page_in_a_real_browser(recorded, tmp_path):
    need("chromium")
    page = recorded("report", "r", "--format", "html").out
    assert not re.search(r"<script|src=|href=", page)
    seen = seen_in_chromium(recorded, page, tmp_path)
    assert seen["title"].startswith("FAILED")
    assert EVIL in seen["text"]
    widths = dict(seen["bars"])
    assert widths.keys() == {"good", "bad", "other"}
    assert widths["good"] > widths["bad"] >= 4
