"""The stages of shardctl.yaml, with their tests and their splits."""

from collections.abc import Callable

from shardctl.config.project import Project
from shardctl.config.settings import Stage
from shardctl.config.stage_names import StageNames
from shardctl.errors import ShardctlError
from shardctl.sharding.inputs import Inputs, StageInputs, gather_stage
from shardctl.sharding.loader import Loader
from shardctl.sharding.request import Request
from shardctl.sharding.seeds import depends_on_seed
from shardctl.sharding.split import Split
from shardctl.sharding.splitter import Splitter
from shardctl.stages.testdb import TestDb
from shardctl.suite.list_files import read_test_list
from shardctl.suite.testlist import TestList
from shardctl.waivers.matching import Waivers


class StageTable:
    """It reads each list, and splits each stage, at most once."""

    def __init__(
        self, project: Project, assume_functions: bool = False, waivers: Waivers | None = None
    ) -> None:
        """`waivers` stand in for the project's file."""
        self.project = project
        self.stages = project.settings.stages
        self.names = StageNames(project.settings)
        self._assume_functions = assume_functions
        self._loader = Loader(project, waivers)
        self._test_dbs: dict[str, TestDb] = {}
        self._test_lists: dict[str, TestList] = {}
        self._inputs: dict[str, Inputs] = {}
        self._splits: dict[str, Split] = {}

    @property
    def waivers(self) -> Waivers:
        return self._loader.waivers

    def test_db(self, file: str) -> TestDb:
        if file not in self._test_dbs:
            self._test_dbs[file] = TestDb(self.project.root / file)
        return self._test_dbs[file]

    def test_list(self, stage: Stage, keep: Callable[[str], bool] | None = None) -> TestList | None:
        """With `keep`, it may lack the lines that this rejects."""
        if stage.test_db:
            test_db = self.test_db(stage.test_db.file)
            test_db.check(stage.test_db, stage.where)
            return TestList(test_db.name, test_db.entries(stage.test_db.facts, keep))
        if not stage.test_list:
            return None
        path = self.project.from_base(stage.test_list)
        if path not in self._test_lists:
            self._test_lists[path] = read_test_list(path, self.project.base, self.project.secrets)
        return self._test_lists[path]

    def inputs(self, name: str) -> StageInputs:
        named = self.names.find(name)
        if not self.project.base.is_dir():
            raise ShardctlError(f"{self.project.settings.rootdir_where}: there is no such folder.")
        return StageInputs(named.stage, named.group, self.test_list(named.stage))

    def split(self, stage: Stage) -> Split:
        if stage.name not in self._splits:
            try:
                inputs = self._inputs[stage.name] = self._gather(stage)
                self._splits[stage.name] = Splitter(inputs, self._loader).split()
            except ShardctlError as error:
                raise ShardctlError(f"stage {stage.name}: {error}") from None
        return self._splits[stage.name]

    def is_shuffled(self, stage: Stage) -> bool:
        """Whether a later split of the same tests may put them into other shards."""
        split = self.split(stage)
        return depends_on_seed(self._inputs[stage.name], split)

    def _gather(self, stage: Stage) -> Inputs:
        request = Request(stage=stage.name, assume_functions=self._assume_functions)
        return gather_stage(self.project, request, self.inputs(stage.name))
