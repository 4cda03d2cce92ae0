"""Where shards run, which gives them their names and the platform tags that waivers match."""

from collections.abc import Sequence
from typing import NamedTuple

from shardctl.config.file_names import shard_file_name, stage_file_name
from shardctl.config.project import Project
from shardctl.config.settings import Stage
from shardctl.config.shards import shard_name


class Destination(NamedTuple):
    project: Project
    stage: str | None
    platforms: Sequence[str]

    def shard_name(self, group: int) -> str:
        return shard_name(self.stage, group)

    def file_name(self, group: int) -> str:
        """The shard's name as a file or folder can bear it."""
        return shard_file_name(self.project.settings, self.stage, group)

    @property
    def plan_name(self) -> str:
        """What its plan is called in a folder that holds the plans of several stages."""
        if not self.stage:
            return "plan.json"
        return f"plan-{stage_file_name(self.project.settings, self.stage)}.json"

    @property
    def declared_stage(self) -> Stage | None:
        """A plan remembers the stage that it was made for, which shardctl.yaml may have lost since."""
        return self.project.settings.stage_named(self.stage)

    @property
    def platform(self) -> str:
        """The tag that a CI system chooses a machine by. Empty if there is none."""
        return next(iter(self.platforms), "")

    def given_tags(self, group: int | None = None) -> list[str]:
        """The tags that a command passes on. The names of its stage and shard are tags too."""
        tags = list(self.platforms)
        if self.stage:
            tags.append(self.stage)
        if self.stage and group:
            tags.append(self.shard_name(group))
        return list(dict.fromkeys(tags))

    def tags(self, group: int | None = None) -> frozenset[str]:
        """All that are known here. A stage runs elsewhere, so this machine's tags say nothing about it."""
        given = frozenset(self.given_tags(group))
        if self.stage:
            return given
        return given | self.project.machine_tags
