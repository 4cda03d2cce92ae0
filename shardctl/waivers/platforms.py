"""The platform tags that waivers may name. Every stage and shard is a tag too."""

from collections.abc import Sequence

from shardctl.config.project import Project
from shardctl.config.stage_names import StageNames


def allowed_platforms(project: Project) -> set[str] | None:
    """None if the project declares no platforms, which allows any tag."""
    if not project.settings.platforms:
        return None
    return StageNames(project.settings).declared_tags()


def with_stage_tags(project: Project, tags: Sequence[str]) -> set[str]:
    """The tags and, for each that names a stage or a shard, all the tags of that stage."""
    names = StageNames(project.settings)
    all_tags = set(tags)
    for tag in tags:
        if named := names.get(tag):
            all_tags.update([named.stage.name, *named.stage.platforms])
    return all_tags
