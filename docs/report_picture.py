"""Makes report.png again: runs examples/troubled, and has Chromium photograph its HTML report."""

import runpy
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

DOCS = Path(__file__).resolve().parent
SHARDS = "shardctl command --splits 4 --record results --format shell"
TESTS = DOCS.parent / "tests"


def make_page(project: Path) -> Path:
    """The shards run side by side, as in CI."""
    commands = subprocess.check_output(SHARDS.split(), cwd=project, text=True).splitlines()
    shards = [subprocess.Popen(line, shell=True, cwd=project, stdout=subprocess.DEVNULL) for line in commands]
    for shard in shards:
        shard.wait()
    page = project / "report.html"
    page.write_bytes(subprocess.check_output(["shardctl", "report", "results", "--format=html"], cwd=project))
    return page


def photograph(page: Path, profile: Path, picture: Path) -> None:
    sys.path.append(str(TESTS))
    flags = runpy.run_path(str(TESTS / "browser.py"))["headless_flags"](profile)
    flags += ["--hide-scrollbars", "--window-size=1000,915", f"--screenshot={picture}"]
    subprocess.run(["chromium", *flags, page.as_uri()], check=True, stderr=subprocess.DEVNULL)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        project = Path(shutil.copytree(DOCS.parent / "examples/troubled", Path(folder, "project")))
        photograph(make_page(project), Path(folder, "profile"), DOCS / "report.png")
