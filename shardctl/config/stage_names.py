"""The names of stages and shards, and the platform tags that follow from the settings alone."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from shardctl.config.settings import CONFIG_NAME, Settings, Stage
from shardctl.config.shards import shard_name
from shardctl.errors import ShardctlError, nearest
from shardctl.text import comma_separated


class StageOrShard(NamedTuple):
    """What a name stands for: one shard of a stage or, without a group, all of them."""

    stage: Stage
    group: int | None


class StageShards(NamedTuple):
    """Some or all of one stage's shards."""

    stage: Stage
    groups: Sequence[int]

    @property
    def names(self) -> list[str]:
        return [shard_name(self.stage.name, group) for group in self.groups]


class StageNames:
    """A stage NAME with N splits gives the names NAME and NAME-1 to NAME-N."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._named: dict[str, StageOrShard] = {}
        for stage in settings.stages:
            self._add(stage.name, StageOrShard(stage, None))
            for group, shard in enumerate(stage.shards, 1):
                self._add(shard, StageOrShard(stage, group))

    def _add(self, name: str, named: StageOrShard) -> None:
        if name in self._named:
            raise ShardctlError(f"{named.stage.where}: {name} is also the name of an earlier stage or shard.")
        self._named[name] = named

    def require_stages(self) -> None:
        if not self._settings.stages:
            raise ShardctlError(f"there are no stages. Declare them under `stages` in {CONFIG_NAME}.")

    def get(self, name: str) -> StageOrShard | None:
        return self._named.get(name)

    def find(self, name: str) -> StageOrShard:
        self.require_stages()
        if name not in self._named:
            raise ShardctlError(f"unknown stage '{name}'.{nearest(name, self._named)}")
        return self._named[name]

    def matching(self, patterns: Iterable[str]) -> list[StageShards]:
        """The shards that names and patterns stand for, in the order of shardctl.yaml."""
        groups: dict[str, set[int]] = {}
        for pattern in dict.fromkeys(patterns):
            for named in map(self.find, self._expand(pattern)):
                chosen = groups.setdefault(named.stage.name, set())
                if named.group:
                    chosen.add(named.group)
                else:
                    chosen.update(range(1, named.stage.splits + 1))
        stages = [stage for stage in self._settings.stages if stage.name in groups]
        return [StageShards(stage, sorted(groups[stage.name])) for stage in stages]

    def in_list(self, stage_list: str) -> list[StageShards]:
        """The shards that the value of --stage-list stands for."""
        self.require_stages()
        patterns = comma_separated(stage_list) or [""]  # an empty list is refused, as an unknown name is
        return self.matching(patterns)

    def _expand(self, pattern: str) -> list[str]:
        """The names that fit a pattern, in which `*` is the only wildcard."""
        if "*" not in pattern:
            return [pattern]
        # Anyone can write a comment. Unlike a plain regular expression, fnmatch never takes exponential time.
        glob = pattern.replace("[", "[[]").replace("?", "[?]")
        names = [name for name in self._named if fnmatchcase(name, glob)]
        if not names:
            raise ShardctlError(f"no stage matches '{pattern}'.{nearest(pattern, self._named)}")
        return names

    def _stage_tags(self) -> set[str]:
        """The tags that stages give their shards: every name, and each stage's platforms."""
        tags = set(self._named)
        for stage in self._settings.stages:
            tags.update(stage.platforms)
        return tags

    def declared_tags(self) -> set[str]:
        return self._stage_tags().union(self._settings.platforms)

    def unclaimed_tags(self) -> set[str]:
        """Declared platforms that no stage claims, such as sm90: any stage's machine might have them."""
        return self._settings.platforms.keys() - self._stage_tags()
