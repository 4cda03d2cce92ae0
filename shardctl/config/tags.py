"""Refuses platform tags that nothing has. Only a project with stages knows all of its tags."""

from collections.abc import Collection, Iterable

from shardctl.config.settings import CONFIG_NAME, Settings
from shardctl.config.stage_names import StageNames
from shardctl.config.yaml_file import YamlFile
from shardctl.errors import ShardctlError, nearest


def require_tags(settings: Settings, tags: Iterable[str], where: str) -> None:
    """`where` begins the message."""
    if not settings.stages:
        return
    known = StageNames(settings).declared_tags()
    for tag in tags:
        if tag not in known:
            raise ShardctlError(f"{where}: {unknown_tag(tag, known)}")


def unknown_tag(tag: str, known: Collection[str]) -> str:
    return (
        f"no stage has the platform tag '{tag}'. If it is right, declare it under `platforms` in "
        f"{CONFIG_NAME}.{nearest(tag, known)}"
    )


def check_slurm_tags(settings: Settings, file: YamlFile) -> None:
    """Each key under `slurm` must be able to apply to a job."""
    for tag in settings.slurm:
        if tag == "default":
            continue
        where = file.where("slurm", tag)
        require_tags(settings, [tag], where)
        # All the jobs of a stage have the same sbatch settings.
        named = StageNames(settings).get(tag)
        if named and named.group and not any(tag in stage.platforms for stage in settings.stages):
            raise ShardctlError(f"{where}: {tag} is one shard. Name its stage, {named.stage.name}.")
