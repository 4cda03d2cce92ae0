"""The HTML report, in a real browser."""

import pytest
from browser import chromium
from made_up_records import in_letters, write_large_run, write_record
from support import wait_for

from shardctl.results.result import Outcome, Result
from shardctl.results.session import Header

COLOUR = "getComputedStyle(one).backgroundColor"
IS_IN_VIEW = "one.getBoundingClientRect().top >= 0 && one.getBoundingClientRect().top < innerHeight"


@pytest.fixture
def browser(tmp_path):
    with chromium(tmp_path / "profile") as browser:
        yield browser
        assert browser.complaints() == []


def show(browser, project, *results):
    page = project.write("report.html", project("report", *results, "--format", "html").out.encode())
    browser.open(page)
    assert browser.requests() == [page.as_uri()]
    return page


def follow(browser, link):
    """The text that a click on it leads to."""
    anchor = browser.each(link, "one.hash")[0]
    browser.click(link)
    wait_for(lambda: browser.each(f"{anchor}:target", IS_IN_VIEW) == [True])
    return browser.each(":target")[0]


def test_colours_and_links(browser, recorded, evil):
    show(browser, recorded, "r")
    assert browser.value("document.title").startswith("FAILED: 120 failed")
    assert len(browser.each("#failures .cause")) == 4
    assert not any("test_db" in text for text in browser.each(".entry"))

    kinds = ("start-up", "set-up", "good", "bad", "flaky", "idle")
    backgrounds = set()
    for scheme in ("light", "dark"):
        browser.ask(
            "Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}]
        )
        assert len({browser.each(f".lane .{kind}", COLOUR)[0] for kind in kinds}) == len(kinds)
        backgrounds.update(browser.each("body", COLOUR))
    assert len(backgrounds) == 2
    assert browser.each(".set-up[title^='set-up for test_a.py::test_ok']", "one.offsetWidth")[0] > 5

    assert evil in follow(browser, ".lane a[title*=test_bad]")
    assert "not yet" in follow(browser, ".lane a.flaky")
    assert all(browser.each(".lane .bad", "!!document.querySelector(one.hash)"))


def test_the_filter(browser, recorded):
    show(browser, recorded, "r")
    browser.type("#filter", "TEST_DB 11]")
    assert browser.each("#found") == ["2 of 123 results, the slowest first"]
    assert sorted(browser.each("#rows code")) == ["test_a.py::test_db[111]", "test_a.py::test_db[11]"]
    assert len(browser.each(".cause")) == 1
    assert browser.each(".lane b.bad")
    test = browser.each("#rows code")[0]
    text = follow(browser, "#rows a")
    assert test in text and "ConnectionError" in text

    browser.type("#filter", "nothing<b>")
    assert browser.each("#rows tr, .cause, .lane b") == []
    browser.type("#filter", "test_")
    assert len(browser.each("#rows tr")) == 100
    browser.click("#more")
    assert (len(browser.each("#rows tr")), browser.each("#more")) == (123, [])

    browser.value("document.getElementById('outcome').focus()")
    for key in "fl":
        browser.ask("Input.dispatchKeyEvent", type="char", text=key)
    assert browser.each("#rows code") == ["test_a.py::test_flaky"]


def test_missing_tests_can_be_found(browser, project):
    project.tests("test_a.py", "test_a", "test_b")
    project("plan", "--splits", 2, "-o", "plan.json")
    show(browser, project, "r", "--plan", "plan.json")
    browser.type("#filter", "test_b")
    assert browser.each("#rows td") == ["test_a.py::test_b", "missing", "shard-2", "-"]


def test_without_scripts_it_still_shows_the_failures(browser, project):
    write_large_run(project / "r", 8, lambda number: "OSError: full" * (number == 3))
    browser.ask("Emulation.setScriptExecutionDisabled", value=True)
    show(browser, project, "r")
    assert browser.each("#filter") == []
    assert "OSError: full" in follow(browser, ".lane a")


def test_the_wait_before_a_rerun_takes_no_room(browser, project):
    for hour in (1, 5):
        result = Result("t.py::a", 0, Outcome.PASSED, call=10)
        write_record(project / "r", Header(f"shard-1-{hour}", hour * 3600), [[result]], seconds=10)
    show(browser, project, "r")
    assert browser.each(".lane .good", "[one.style.left, one.style.width]") == [["0%", "50%"], ["50%", "50%"]]


def test_100_000_tests_with_many_failures_stay_a_small_page(browser, project):
    def message_of(number):
        if number % 5 == 0:
            return f"OSError: port {number} is busy"
        return f"KeyError: {in_letters(number)}" * (number % 101 == 0)

    write_large_run(project / "r", 100_000, message_of)
    page = show(browser, project, "r")
    assert page.stat().st_size < 10e6
    assert browser.value("document.querySelectorAll('*').length") < 40_000
    assert all(browser.each(".lane .bad", "!!document.querySelector(one.hash)"))
    browser.type("#filter", "[99995]")
    assert browser.each("#found") == ["1 of 100,000 results, the slowest first"]
    assert "20,000 failed" in follow(browser, "#rows a")
