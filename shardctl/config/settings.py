"""shardctl.yaml as typed values. `reading` makes them, and nothing else sees the file's raw data."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from shardctl.config.shards import Algorithm, shard_name
from shardctl.enums import StrEnum

CONFIG_NAME = "shardctl.yaml"
DEFAULT_WAIVES = "waivers/waives.txt"
DEFAULT_DURATIONS = ".test_durations"
#: How the name of the set-ups file beside a durations file ends.
SETUPS_SUFFIX = ".setups.json"

#: What a stage says about itself, for the conditions in a test-db file.
Fact = str | float | bool


class EntryRule(NamedTuple):
    """Entries that start with `prefix` are collected under `id`, which holds `{entry}`."""

    prefix: str
    id: str


class WaiverSettings(NamedTuple):
    file: str = DEFAULT_WAIVES
    bug_url: str | None = None
    bug_aliases: Sequence[str] = ()
    require_bug: bool = True
    require_order: bool = True
    bug_command: Sequence[str] = ()
    #: Globs for the branches that will never be merged into the base, such as releases.
    exclude_branches: Sequence[str] = ()


class Platform(NamedTuple):
    #: The environment marker by which a machine gives itself this tag.
    marker: str | None
    where: str


class PytestSettings(NamedTuple):
    """What goes into every command."""

    args: Sequence[str] = ()
    env: Mapping[str, str] = {}
    launcher: Sequence[str] = ()
    secrets: Sequence[str] = ()
    #: The options by which the project's own conftest takes a test list, and waivers.
    list_option: str | None = None
    waives_option: str | None = None
    #: In seconds, for a test without a TIMEOUT marker. Only a stage can set it.
    test_timeout: float | None = None

    @property
    def likely_list_option(self) -> str:
        """An existing command may give a conftest its list with no word of it in shardctl.yaml."""
        return self.list_option or "--test-list"


class Trigger(StrEnum):
    PRE_MERGE = "pre-merge"
    POST_MERGE = "post-merge"
    ON_DEMAND = "on-demand"


class DbQuery(NamedTuple):
    """A test-db file, and the facts that choose its blocks."""

    file: str
    facts: Mapping[str, Fact]
    #: The keys of the facts that come from `match`. The others follow from the stage's own settings.
    match_keys: Sequence[str]


class Stage(NamedTuple):
    """A stage, with `stage-defaults` filled in. Its paths count from the project's root."""

    name: str
    splits: int
    algorithm: Algorithm | None
    durations: str | None
    #: It has at most one of these two. With neither, its tests are what pytest collects.
    test_list: str | None
    test_db: DbQuery | None
    #: The project's `pytest` section, with the stage's own settings on top.
    pytest: PytestSettings
    platforms: Sequence[str]
    backend: str | None
    when: Trigger
    #: None where shardctl.yaml does not say.
    gpus: int | None
    nodes: int
    one_test: bool
    #: In seconds, for a shard's job.
    timeout: float | None
    #: Changes with any setting that decides which tests the stage runs, or how.
    fingerprint: str
    #: Its place in shardctl.yaml, to begin a message with.
    where: str

    @property
    def shards(self) -> list[str]:
        return [shard_name(self.name, group) for group in range(1, self.splits + 1)]

    @property
    def multi_gpu(self) -> bool:
        return (self.gpus or 0) > 1 or self.nodes > 1


class SlurmAccount(NamedTuple):
    account: str | None = None
    qos: str | None = None


class SlurmSettings(NamedTuple):
    """Those of one platform tag. What it leaves to other tags is None."""

    partition: str | None = None
    gres: str | None = None
    segment: int | None = None
    args: Sequence[str] | None = None
    accounts: Sequence[SlurmAccount] | None = None

    def overridden_by(self, other: "SlurmSettings") -> "SlurmSettings":
        given = {name: value for name, value in other._asdict().items() if value is not None}
        return self._replace(**given)


class Settings(NamedTuple):
    """The defaults are those of a project without a shardctl.yaml."""

    rootdir: str = "."
    rootdir_where: str = CONFIG_NAME
    entries: Sequence[EntryRule] = ()
    #: Every command acts as with --assume-functions.
    assume_functions: bool = False
    waivers: WaiverSettings = WaiverSettings()
    platforms: Mapping[str, Platform] = {}
    pytest: PytestSettings = PytestSettings()
    source_exclude: Sequence[str] = ()
    together: Sequence[str] = ()
    stages: Sequence[Stage] = ()
    slurm: Mapping[str, SlurmSettings] = {}
    #: Every durations file that a stage, or the stages' defaults, name.
    durations_files: Sequence[str] = ()
    #: As `Stage.fingerprint`, for a run without a stage. None if there are no settings at all.
    fingerprint: str | None = None

    def stage_named(self, name: str | None) -> Stage | None:
        return next((stage for stage in self.stages if stage.name == name), None)
