"""A first shardctl.yaml and an empty waives.txt, for a project that lacks them."""

from collections.abc import Iterator

from shardctl.config.project import Project
from shardctl.config.settings import CONFIG_NAME
from shardctl.tasks.init.writing import write_if_changed

_CONFIG = """\
# shardctl works without any of these. Uncomment what you need.
# waivers:
#   bug-url: https://bugs.example.com/{id}
# platforms:
#   windows: sys_platform == "win32"
# stages:
#   - name: CPU-Unit
#     splits: 4
#     args: [tests]
"""


def write_starter_files(project: Project) -> Iterator[str]:
    starters = {project.root / CONFIG_NAME: _CONFIG, project.waives_file: ""}
    for path, text in starters.items():
        if not path.exists():
            yield from write_if_changed(path, text)
