"""Refuses a key under `slurm` that no job has. Only a project with stages knows all of its jobs' tags."""

from shardctl.config.settings import Settings
from shardctl.config.stage_names import StageNames
from shardctl.config.yaml_file import YamlFile
from shardctl.errors import ShardctlError, nearest


def check_slurm_tags(settings: Settings, file: YamlFile) -> None:
    if not settings.stages:
        return
    known = {"default", *settings.platforms}
    for stage in settings.stages:  # all the jobs of a stage have the same sbatch settings
        known.update([stage.name, *stage.platforms])
    for tag in settings.slurm:
        if tag in known:
            continue
        where = file.where("slurm", tag)
        if shard := StageNames(settings).get(tag):
            raise ShardctlError(f"{where}: {tag} is one shard. Name its stage, {shard.stage.name}.")
        raise ShardctlError(
            f"{where}: no stage has the platform '{tag}'. Correct it, or declare it under `platforms` "
            f"for `run --platform`.{nearest(tag, known)}"
        )
