"""The stages of shardctl.yaml. Each expands to the shards NAME-1 to NAME-N."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from shardctl.errors import ShardctlError, nearest
from shardctl.files import relative
from shardctl.project import CONFIG_NAME, Project
from shardctl.timespans import parse_span

if TYPE_CHECKING:
    from shardctl.sharding.spec import Spec
    from shardctl.sharding.split import Split
    from shardctl.sharding.testlist import TestList
    from shardctl.stages.testdb import TestDb

_SOURCES = ("test-list", "test-db")


class Stage(NamedTuple):
    name: str
    splits: int
    platforms: list[str]
    backend: str | None
    when: str
    #: None where shardctl.yaml does not say.
    gpus: int | None
    nodes: int
    one_test: bool
    timeout: float | None
    test_timeout: float | None
    settings: Mapping[str, Any]
    position: int

    @property
    def shards(self) -> list[str]:
        return [f"{self.name}-{group}" for group in range(1, self.splits + 1)]

    @property
    def multi_gpu(self) -> bool:
        return (self.gpus or 0) > 1 or self.nodes > 1

    @property
    def facts(self) -> dict[str, Any]:
        """For test-db conditions: what the stage states of itself, under its own `match`."""
        trigger = self.settings.get("when", "on-demand").replace("-", "_")
        stated = {"system_gpu_count": self.gpus, "backend": self.backend, "stage": trigger}
        facts = stated | self.settings["test-db"].get("match", {})
        return {key: fact for key, fact in facts.items() if fact not in (None, "on_demand")}


def _stage(project: Project, position: int, own: Mapping[str, Any]) -> Stage:
    if all(source in own for source in _SOURCES):
        raise ShardctlError(f"{project.where('stages', position)}: give test-list or test-db, not both.")
    defaults = dict(project.settings.get("stage-defaults", {}))
    for source in _SOURCES if any(source in own for source in _SOURCES) else ():
        defaults.pop(source, None)
    settings = {**defaults, **own, "env": defaults.get("env", {}) | own.get("env", {})}
    platform, nodes = settings.get("platform", own["name"].split("-")[0]), int(settings.get("nodes", 1))
    try:
        timeouts = [
            parse_span(settings[key]) if key in settings else None for key in ("timeout", "test-timeout")
        ]
    except ShardctlError as error:
        raise ShardctlError(f"{project.where('stages', position)}: {error}") from None
    return Stage(
        name=own["name"],
        splits=int(settings.get("splits", 1)),
        platforms=[platform] if isinstance(platform, str) else platform,
        backend=settings.get("backend"),
        when=settings.get("when", "pre-merge"),
        gpus=int(settings["gpus"]) if "gpus" in settings else None,
        nodes=nodes,
        one_test=settings.get("one-test", nodes > 1),
        timeout=timeouts[0],
        test_timeout=timeouts[1],
        settings=settings,
        position=position,
    )


class StageTable:
    def __init__(self, project: Project, assume_functions: bool = False) -> None:
        self.project, self._assume_functions = project, assume_functions
        self.stages = [
            _stage(project, at, own) for at, own in enumerate(project.settings.get("stages") or ())
        ]
        #: Every name that can be asked for: a stage's, with no group, and each of its shards'.
        self.names: dict[str, tuple[Stage, int | None]] = {}
        for stage in self.stages:
            for group, name in enumerate([stage.name, *stage.shards]):
                if name in self.names:
                    raise ShardctlError(
                        f"{self.where(stage)}: {name} is also the name of an earlier stage or shard."
                    )
                self.names[name] = (stage, group or None)
        self.shards = {name: stage for name, (stage, group) in self.names.items() if group}

    def where(self, stage: Stage) -> str:
        return self.project.where("stages", stage.position)

    def require_stages(self) -> "StageTable":
        if not self.stages:
            raise ShardctlError(f"there are no stages. Declare them under `stages` in {CONFIG_NAME}.")
        return self

    def find(self, name: str) -> tuple[Stage, int | None]:
        if name not in self.require_stages().names:
            raise ShardctlError(f"unknown stage '{name}'.{nearest(name, self.names)}")
        return self.names[name]

    def tags(self) -> set[str]:
        return {*self.names, *(tag for stage in self.stages for tag in stage.platforms)}

    def declared_tags(self) -> set[str]:
        return self.tags().union(self.project.settings.get("platforms") or ())

    def machine_tags(self) -> set[str]:
        """Declared platforms that no stage claims, such as sm90: any stage's machine might have them."""
        return self.declared_tags() - self.tags()

    def test_db(self, stage: Stage) -> "TestDb":
        from shardctl.stages.testdb import TestDb

        path = self.project.root / stage.settings["test-db"]["file"]
        return self.project.once(path, lambda: TestDb(path))

    def test_list(self, stage: Stage, keep: Callable[[str], bool] | None = None) -> "TestList | None":
        """With `keep`, it may lack the lines that this rejects."""
        from shardctl.sharding.testlist import TestList, read_test_list

        if "test-db" in stage.settings:
            return TestList(self.test_db(stage).name, self.test_db(stage).entries(stage.facts, keep))
        if path := self._from_base(stage.settings.get("test-list")):
            return self.project.once(("list", path), lambda: read_test_list(path, self.project.base))
        return None

    def _from_base(self, path: str | None) -> str | None:
        """shardctl.yaml counts paths from the root; a stage's pytest counts from where it runs."""
        return path and (
            path if path.startswith("/") else relative(self.project.root / path, self.project.base)
        )

    def spec(self, name: str) -> "Spec":
        from shardctl.sharding.spec import Spec

        stage, group = self.find(name)
        if not self.project.base.is_dir():
            raise ShardctlError(f"{self.project.where('rootdir')}: there is no such folder.")
        spec = Spec.of(self.project, stage.settings).given(
            f"the stage {name}",
            splits=stage.splits,
            group=group,
            algorithm=stage.settings.get("splitting-algorithm"),
            durations=self._from_base(stage.settings.get("durations")),
        )
        spec, args = spec.given_words(f"the args of {stage.name}", spec.args, weak=True)
        listing = self.test_list(stage)
        return spec._replace(
            args=args,
            extra_args=listing.args if listing else (),
            test_list=listing,
            stage=stage.name,
            platforms=stage.platforms,
            test_timeout=stage.test_timeout,
            one_test=stage.one_test,
            assume_functions=self._assume_functions,
        )

    def split(self, stage: Stage) -> "Split":
        from shardctl.sharding.split import Splitter

        try:
            return self.project.once(("split", stage.name), lambda: Splitter(self.spec(stage.name)).split())
        except ShardctlError as error:
            raise ShardctlError(f"stage {stage.name}: {error}") from None
