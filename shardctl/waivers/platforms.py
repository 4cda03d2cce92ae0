"""The platform tags that waivers may name. Every stage and shard is a tag too."""

from collections.abc import Collection, Sequence

from shardctl.config.project import Project
from shardctl.config.settings import CONFIG_NAME, PytestSettings
from shardctl.config.stage_names import StageNames
from shardctl.errors import nearest, some
from shardctl.suite.pytest_args import values_of_own
from shardctl.text import comma_separated


def allowed_platforms(project: Project) -> set[str] | None:
    """None if the project declares neither platforms nor stages, which allows any tag."""
    settings = project.settings
    if not settings.platforms and not settings.stages:
        return None
    tags = StageNames(settings).declared_tags()
    for pytest in (settings.pytest, *(stage.pytest for stage in settings.stages)):
        tags.update(_tags_given_to(pytest))
    return tags


def _tags_given_to(pytest: PytestSettings) -> list[str]:
    by_option = values_of_own(pytest.args, "--shardctl-platform")
    return comma_separated(pytest.env.get("SHARDCTL_PLATFORM", ""), *by_option)


def unknown_platform(tag: str, allowed: Collection[str]) -> str:
    """The message for a tag that is not among the allowed ones."""
    hint = nearest(tag, allowed) or f" Known: {some(sorted(allowed, key=lambda known: (len(known), known)))}"
    return (
        f"unknown platform '{tag}'.{hint.rstrip('.')}. No stage has it; "
        f"if some machines do, declare it under `platforms` in {CONFIG_NAME}."
    )


def with_stage_tags(project: Project, tags: Sequence[str]) -> set[str]:
    """The tags and, for each that names a stage or a shard, all the tags of that stage."""
    names = StageNames(project.settings)
    all_tags = set(tags)
    for tag in tags:
        if named := names.get(tag):
            all_tags.update([named.stage.name, *named.stage.platforms])
    return all_tags
