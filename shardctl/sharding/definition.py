"""What a plan takes from shardctl.yaml and from its stage's list, so that an outdated plan is refused."""

import json

from shardctl.files import read_text, split_lines
from shardctl.ids import digest
from shardctl.project import CONFIG_NAME, Project

#: The settings that decide which tests run, and how.
_DEFINING = ("args", "env", "launcher", "platform", "test-list", "test-db", "gpus", "backend", "when")


def definition(project: Project, stage: str | None) -> dict[str, str]:
    """A digest for each of those files that is on this machine."""
    defaults, *stages = project.stage_settings
    own = [defaults, *(one for one in stages if one["name"] == stage)] if stage else []
    sections = [project.settings.get("pytest") or {}, *own]
    settings = [[section.get(key) for key in _DEFINING] for section in sections]
    digests = {CONFIG_NAME: digest([json.dumps(settings, sort_keys=True)])} if project.config else {}
    for section in own:
        name = section.get("test-list") or section.get("test-db", {}).get("file")
        if name and (project.root / name).is_file():
            lines = split_lines(read_text(project.root / name))
            digests[name] = digest(filter(None, map(str.strip, lines)))
    return digests
