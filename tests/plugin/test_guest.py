"""Installing shardctl changes nothing in a plain pytest run."""

import re
from importlib import metadata
from xml.etree import ElementTree

from packaging.requirements import Requirement


def installed_with(name):
    """The distributions that a plain install of this one brings, itself included."""
    found = {}
    names = [name]
    while names:
        distribution = metadata.distribution(names.pop())
        if distribution.name not in found:
            found[distribution.name] = distribution
            for requirement in map(Requirement, distribution.requires or ()):
                if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
                    names.append(requirement.name)
    return found


def test_it_brings_no_plugin_but_pytest_split():
    distributions = installed_with("shardctl")
    plugins = {name for name, one in distributions.items() if one.entry_points.select(group="pytest11")}
    assert plugins == {"shardctl", "pytest-split"}


def test_a_plain_run_is_the_same_without_it(project):
    project.write("conftest.py", "def pytest_addoption(parser): parser.addoption('--timeout')")
    project.write(
        "test_a.py",
        """
        import os, signal, sys, pytest
        def test_process():
            print([signal.getsignal(number) for number in signal.valid_signals() if number != signal.SIGINT])
            print(os._exit, len(sys._current_frames()), sorted(os.environ))
        def test_fails(): assert 1 == 2
        def test_skips(): pytest.skip("not here")
        """,
    )

    def told(*args):
        options = ("-p", "no:timeout", "--timeout=1", "-v", "-rA", "--junitxml=j.xml")
        done = project.pytest(*options, *args, code=1)
        lines = [line for line in done.lines[:-1] if not line.startswith("plugins:")]
        xml = ElementTree.tostring(ElementTree.parse(project / "j.xml").getroot(), encoding="unicode")
        files = sorted(project.root.rglob("*"))
        return lines, done.err, re.sub(r' time(?:stamp)?="[^"]*"', "", xml), files

    assert told("-p", "no:shardctl") == told()
