"""Makes report.png again: runs examples/troubled, and has Chromium photograph its HTML report."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

DOCS = Path(__file__).resolve().parent
SHARDS = "shardctl command --splits 4 --record results --format shell"
CHROMIUM = [
    "chromium",
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--hide-scrollbars",
    "--window-size=1000,915",
]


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
    flags = [f"--user-data-dir={profile}", f"--screenshot={picture}"]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    subprocess.run([*CHROMIUM, *flags, page.as_uri()], check=True, stderr=subprocess.DEVNULL)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        project = Path(shutil.copytree(DOCS.parent / "examples/troubled", Path(folder, "project")))
        photograph(make_page(project), Path(folder, "profile"), DOCS / "report.png")
