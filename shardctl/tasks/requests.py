"""Takes a request through the steps of `sharding`, whichever of its sources it names.

The code for a stage, an existing command and a plan is imported where a request turns out to have one.
"""

from pathlib import Path

from shardctl.config.project import Project
from shardctl.digests import Expectation
from shardctl.errors import ShardctlError
from shardctl.sharding.inputs import Inputs, gather, gather_stage
from shardctl.sharding.request import Request
from shardctl.sharding.split import Split
from shardctl.sharding.splitter import Splitter
from shardctl.text import comma_separated

#: Of each of these sets of fields, a request may have only one.
_RIVALS = (("test_list", "stage", "plan"), ("pytest_command", "script_prefix", "stage"))


def _refuse_rivals(request: Request) -> None:
    for fields in _RIVALS:
        given = [f"--{field.replace('_', '-')}" for field in fields if getattr(request, field) is not None]
        if len(given) > 1:
            raise ShardctlError(f"{' and '.join(given)} cannot be used together.")


def _refuse_unknown_platforms(project: Project, request: Request) -> None:
    """Without stages, any tag may name an environment, such as py312."""
    if not request.platforms or not project.settings.stages:
        return
    from shardctl.waivers.platforms import allowed_platforms, unknown_platform

    allowed = allowed_platforms(project) or set()
    for tag in comma_separated(*request.platforms):
        if tag not in allowed:
            raise ShardctlError(unknown_platform(tag, allowed))


def inputs_of(request: Request, for_select: bool = False) -> Inputs:
    """What a request says, with its stage or its existing command read.

    `for_select`: in a one-test stage, a launcher prepares for the test that `select` names, so no
    guess will do.
    """
    _refuse_rivals(request)
    project = Project(Path(request.cwd or "."), request.waives_file)
    _refuse_unknown_platforms(project, request)
    if request.stage is not None:
        from shardctl.stages.table import StageTable

        named = StageTable(project).inputs(request.stage)
        return gather_stage(project, request, named, launcher_acts=for_select and named.stage.one_test)
    inputs = gather(project, request)
    if request.pytest_command is not None or request.script_prefix is not None:
        from shardctl.commands.existing import with_existing_command

        return with_existing_command(inputs, request)
    return inputs


def _check_expectation(split: Split, expected: Expectation | None) -> None:
    group = split.group
    if expected is None or group is None:
        return
    now = split.expectation(group)
    if (now.suite, now.shard) != (expected.suite, expected.shard):
        raise ShardctlError(
            "the tests or the durations have changed since this command was made, so it would "
            "refuse to start. Make it again with `shardctl command`."
        )


def split_of(inputs: Inputs, one_shard: bool = False) -> Split:
    """With `one_shard`, the inputs must name a group, and only that one is sure to be right."""
    needs_group = one_shard or inputs.agreement.launchers_group is not None
    if inputs.plan:
        from shardctl.sharding.plan import load_plan

        pytest, platforms = inputs.pytest, inputs.destination.platforms
        split = load_plan(
            pytest.project, inputs.plan, pytest.cwd, inputs.agreement, pytest.typed_args, platforms
        )
    else:
        splitter = Splitter(inputs)
        if one_shard and not inputs.expectation:
            split = splitter.split(only=splitter.options.split_options.group)
        else:
            split = splitter.split()
    if needs_group and split.group is None:
        raise ShardctlError("say which shard with --group, or with a numbered --stage such as NAME-1.")
    _check_expectation(split, inputs.expectation)
    return split
