"""A pipeline's folder:

pipeline.json   its shards            } from `ci plan`
plan*.json      a plan for each stage }
durations/      from the CI's cache, and back into it after `ci report`
results/        a folder for each shard, from `ci shard`
report/         from `ci report`
"""

import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from shardctl.errors import ShardctlError, nearest, some
from shardctl.files import read_own, shown, write_atomic
from shardctl.results.stored import DAMAGE, Stored, from_data, to_data, to_json

DEFAULT_FOLDER = ".shardctl/ci"
_SHARDS_FILE = "pipeline.json"
_FORMAT_KEY = "shardctl_pipeline"


class PipelineShard(Stored, frozen=True):
    name: str
    stage: str | None
    group: int
    #: The names of its plan in the pipeline's folder, and of its stage's file under `durations`.
    plan: str
    durations: str


def is_pipeline_folder(path: Path) -> bool:
    return (path / _SHARDS_FILE).is_file()


def mark_of_use(durations: Path) -> Path:
    """An empty file that is there once a pipeline has added its times. Until then, they are only a copy."""
    return durations.with_suffix(".measured")


class Pipeline:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.durations = folder / "durations"
        self.results = folder / "results"
        self.report = folder / "report"

    def clear(self) -> None:
        """Forget an earlier pipeline, whose results would not fit a new plan. Its durations stay."""
        outputs = [path for path in (self.results, self.report) if path.exists()]
        if outputs and not is_pipeline_folder(self.folder):
            raise ShardctlError(f"{shown(outputs[0])} is not a pipeline's. Name another --folder.")
        for path in outputs:
            shutil.rmtree(path)
        (self.folder / _SHARDS_FILE).unlink(missing_ok=True)

    def save(self, shards: Sequence[PipelineShard]) -> None:
        write_atomic(self.folder / _SHARDS_FILE, to_json({_FORMAT_KEY: 1, "shards": to_data(shards)}) + "\n")

    @cached_property
    def shards(self) -> list[PipelineShard]:
        file = self.folder / _SHARDS_FILE
        if not file.is_file():
            raise ShardctlError(
                f"there is no {shown(file)}. `shardctl ci plan` writes it, for the later jobs to fetch."
            )
        try:
            return from_data(list[PipelineShard], read_own(file, _FORMAT_KEY).get("shards"))
        except DAMAGE as error:
            raise ShardctlError(f"{shown(file)} is damaged: {error}.") from None

    def shard(self, name: str) -> PipelineShard:
        by_name = {shard.name: shard for shard in self.shards}
        if name not in by_name:
            hint = nearest(name, by_name) or f" It has {some(by_name)}."
            raise ShardctlError(f"the pipeline has no shard '{name}'.{hint}")
        return by_name[name]

    @property
    def plan_files(self) -> list[Path]:
        return list(dict.fromkeys(self.folder / shard.plan for shard in self.shards))

    @property
    def groups(self) -> dict[str | None, list[int]]:
        """Those of each stage."""
        groups: dict[str | None, list[int]] = {}
        for shard in self.shards:
            groups.setdefault(shard.stage, []).append(shard.group)
        return groups
