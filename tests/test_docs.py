"""The docs' commands and examples run as they are written."""

import re
import runpy

import pytest
from support import REPOSITORY

from shardctl.config.project import Project
from shardctl.config.settings import Settings

GENERATOR = runpy.run_path(str(REPOSITORY / "docs/generate.py"))
PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def blocks(page, language):
    """The text of each fenced block of that language."""
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


def test_the_reference_is_current_and_every_command_has_an_example():
    assert (REPOSITORY / "docs/reference.md").read_text(encoding="utf-8") == GENERATOR["reference"]()
    for context in GENERATOR["commands"]():
        assert re.search(rf"Examples?:\n +{context.command_path}\b", context.get_help())


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.name)
def test_a_pages_commands_run_as_written(project, page):
    project.copy_example(re.search(r"`examples/([\w-]+)`", page.read_text(encoding="utf-8"))[1])
    project.commit()
    # .ci/run runs the README's two set-up commands, one of which is what runs this test.
    script = "".join(block for block in blocks(page, "sh") if not block.startswith("python3 -m venv"))
    assert project.bash(f"set -e -o pipefail\n{script}").out
    for source in blocks(page, "python"):
        project.write("example.py", source)
        project.run(*(["pytest"] if "def test_" in source else ["python"]), "example.py")
    for config in blocks(page, "yaml"):
        project.write("shardctl.yaml", config)
        assert Project(project.root).settings != Settings()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        headings = re.findall(r"(?m)^#+ (.*)", (page.parent / target).read_text(encoding="utf-8"))
        assert anchor in ["", *(re.sub(r"[^\w-]", "", text.lower().replace(" ", "-")) for text in headings)]
