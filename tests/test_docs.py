"""The docs' commands and examples run as they are written, and print what the docs show.

With SHARDCTL_REWRITE_DOCS=1, the real output replaces any that no longer fits. transcripts.py has the rules.
"""

import importlib.metadata
import json
import os
import re
import runpy

import pytest
import transcripts
from support import REPOSITORY, without_plugins

from shardctl.config.project import Project
from shardctl.config.settings import Settings

GENERATOR = runpy.run_path(str(REPOSITORY / "docs/generate.py"))
PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
GUIDES = [page for page in PAGES if page.stem not in ("benchmarks", "development", "reference")]
GRAMMAR = "[full:PLATFORM/]TEST"


def blocks(page, language):
    """The text of each fenced block of that language."""
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


def pages_with(*languages):
    return [page for page in PAGES if any(blocks(page, language) for language in languages)]


def seem_installed_from_github(folder, monkeypatch):
    """What `init --ci` writes depends on the installer's note (PEP 610), so the pages get a fixed one."""
    installed = importlib.metadata.distribution("shardctl")
    copy = folder / f"shardctl-{installed.version}.dist-info"
    copy.mkdir(parents=True)
    for name in ("METADATA", "entry_points.txt"):
        (copy / name).write_text(installed.read_text(name), encoding="utf-8")
    note = {
        "url": "https://github.com/OWNER/shardctl",
        "vcs_info": {"vcs": "git", "commit_id": "0a1b2c3d" * 5},
    }
    (copy / "direct_url.json").write_text(json.dumps(note))
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)


def test_the_reference_is_current_and_every_command_has_an_example():
    assert (REPOSITORY / "docs/reference.md").read_text(encoding="utf-8") == GENERATOR["reference"]()
    for context in GENERATOR["commands"]():
        assert re.search(rf"Examples?:\n +{context.command_path}\b", context.get_help())


@pytest.mark.parametrize("page", pages_with("console", "sh"), ids=lambda page: page.name)
def test_a_pages_commands_print_what_it_shows(project, page, monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_AUTHOR_NAME", "you")
    text = page.read_text(encoding="utf-8")
    if "--cov" in text:
        monkeypatch.setenv("PYTEST_ADDOPTS", without_plugins("pytest_cov"))
    if "init --ci" in text:
        seem_installed_from_github(tmp_path / "site", monkeypatch)
    project.copy_example(re.search(r"`examples/([\w-]+)`", text)[1])
    project.commit("Start")
    results = transcripts.run(text, project)
    if os.environ.get("SHARDCTL_REWRITE_DOCS"):
        page.write_text(transcripts.rewritten(text, results), encoding="utf-8")
        results = [result._replace(step=result.step._replace(shown=None)) for result in results]
    if problems := transcripts.problems(results):
        pytest.fail("\n\n".join(problems), pytrace=False)

    for source in blocks(page, "python"):
        project.write("example.py", source)
        project.run(*(["pytest"] if "def test_" in source else ["python"]), "example.py")
    for config in blocks(page, "yaml"):
        project.write("shardctl.yaml", config)
        assert Project(project.root).settings != Settings()


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.name)
def test_a_guide_shows_no_output_that_is_not_checked(page):
    for language, text in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8")):
        if language in ("", "text"):
            assert text.startswith(GRAMMAR), "output belongs in a console block, below its command"
        elif language != "console":
            assert not text.startswith("$ "), "only a console block is compared"


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.name)
def test_a_guide_shows_a_command_and_its_output_before_its_rules(page):
    text = page.read_text(encoding="utf-8")
    outputs = [step.start for step in transcripts.steps(text) if step.shown]
    assert outputs, "the page shows no output"
    opening = re.sub(r"(?ms)^```.*?(^```|\Z)", "", text[: outputs[0]])
    assert len(re.findall(r"(?m)^## ", opening)) <= 1
    assert not re.search(r"(?m)^(\||- )", opening), "a table or a list comes before the first output"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        headings = re.findall(r"(?m)^#+ (.*)", (page.parent / target).read_text(encoding="utf-8"))
        assert anchor in ["", *(re.sub(r"[^\w-]", "", text.lower().replace(" ", "-")) for text in headings)]
