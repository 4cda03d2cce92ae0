"""Takes a split's inputs from a pytestCommand that already exists, and that may be meant for another host."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from shardctl.commands.folder import Folder, find_folder
from shardctl.commands.read import ParsedCommand, read_command
from shardctl.commands.script import find_command
from shardctl.config.project import Project
from shardctl.config.shards import Algorithm
from shardctl.digests import Expectation
from shardctl.errors import ShardctlError
from shardctl.files import file_or_stdin, reached_from, read_text, relative, shown
from shardctl.sharding.agreement import Agreement
from shardctl.sharding.destination import Destination
from shardctl.sharding.inputs import Inputs, KeptFromCommand
from shardctl.sharding.request import Request
from shardctl.suite.invocation import HASH_SEED, Invocation
from shardctl.suite.list_files import read_test_list
from shardctl.suite.pytest_args import portable, selecting, take_options
from shardctl.suite.testlist import TestList
from shardctl.text import comma_separated

#: The plugin's options that a command gets anew when it is written again.
_GUARD_OPTIONS = (
    "--shardctl-plan",
    "--shardctl-expect",
    "--shardctl-platform",
    "--shardctl-stage",
    "--shardctl-source",
)


class _SortedCommand(NamedTuple):
    """A command, with its arguments sorted by what they mean here."""

    #: What messages call it.
    label: str
    parsed: ParsedCommand
    #: Where its pytest runs: in its own folder, if this host has that.
    cwd: Path
    #: The `cd` that leads where only a shell could tell. The working directory then stands in.
    lost_at: str | None
    #: The option by which it may give a list to the project's conftest.
    list_option: str
    #: The values of its options that name a list or durations, and of the guard's.
    files: Mapping[str, str]
    guard: Mapping[str, str]
    other_args: list[str]


class _GivenCommand(NamedTuple):
    text: str
    #: What messages call it.
    label: str
    #: Where its script has gone before it runs it.
    start: Folder = Folder()


def _given_command(project: Project, request: Request) -> _GivenCommand:
    if request.script_prefix is not None:
        path = file_or_stdin(project.cwd, request.script_prefix)
        script, name = read_text(path), shown(path)
        return _GivenCommand(find_command(script, name), f"the pytestCommand in {name}", find_folder(script))
    text, label = request.pytest_command or "", "--pytest-command"
    if text.lstrip().startswith("export pytestCommand="):
        text = find_command(text, label)
    return _GivenCommand(text, label)


def _refuse_variables(args: list[str], label: str) -> None:
    """Nothing is executed, so nobody knows what a variable in such a place selects."""
    for word in selecting(args):
        if re.fullmatch(r"\$\{?\w+\}?", word):
            raise ShardctlError(f"{label} chooses its tests by {word}. Give it with the variable expanded.")


def _entered(cwd: Path, folder: str) -> Path:
    """Where a `cd` leads on this host. Another host's folder stands for the present one."""
    if os.path.isdir(cwd / folder):
        return (cwd / folder).resolve()
    return cwd


def _read(project: Project, request: Request) -> _SortedCommand:
    given = _given_command(project, request)
    parsed = read_command(given.text)
    if not parsed.is_plain:
        _refuse_variables(parsed.args, given.label)
    folder = given.start.entering(parsed.folder, f"cd {parsed.folder}")
    cwd = project.cwd
    if not folder.lost_at:
        cwd = _entered(_entered(cwd, given.start.path), parsed.folder)
    list_option = project.settings.pytest.likely_list_option
    file_options = ("--durations-path", list_option, "--shardctl-test-list")
    values, other_args = take_options(parsed.args, [*file_options, *_GUARD_OPTIONS])
    return _SortedCommand(
        label=given.label,
        parsed=parsed,
        cwd=cwd,
        lost_at=folder.lost_at,
        list_option=list_option,
        files={option: values[option] for option in file_options if option in values},
        guard={option: values[option] for option in _GUARD_OPTIONS if option in values},
        other_args=[word for word in other_args if word != "--version"],  # how --no-guard ends an empty shard
    )


def _test_list(own: Inputs, command: _SortedCommand) -> TestList | None:
    """The request's list, or else the command's."""
    project = own.pytest.project
    if own.test_list and own.test_list.path:
        return own.test_list._replace(
            path=reached_from(command.cwd, own.test_list.path, given_in=project.cwd)
        )
    if own.test_list:
        return own.test_list
    path = command.files.get("--shardctl-test-list") or command.files.get(command.list_option)
    if not path:
        return None
    if not os.path.isfile(command.cwd / path):
        raise ShardctlError(f"the command's test list {path} is not on this host. Give it with --test-list.")
    return read_test_list(path, command.cwd, project.secrets)


def _hear_durations(
    agreement: Agreement, project: Project, request: Request, command: _SortedCommand
) -> list[str]:
    """Takes the request's file, or else the command's, or else its namesake here. Returns notes."""
    durations, path = agreement.durations, command.files.get("--durations-path")
    if durations.value:
        durations.relocate(str(project.cwd / durations.value))  # pytest may run in another folder
        return []
    if path is None:
        return []
    if os.path.isfile(command.cwd / path):
        durations.relocate(path)
        return []
    folder = project.cwd / (request.durations_dir or project.root / "durations")
    namesake = folder / os.path.basename(path)
    if not namesake.is_file():
        raise ShardctlError(
            f"the command's durations file {path} is not on this host, and neither is {shown(namesake)}. "
            "Name its folder with --durations-dir, or the file with --durations-path."
        )
    durations.relocate(relative(namesake, command.cwd))
    return [f"{path} is not on this host; read {shown(namesake)} instead."]


def _depends_on_folder(own: Inputs, command: _SortedCommand) -> bool:
    """Whether the tests or the durations are those that pytest finds in the folder in which it starts."""
    list_path = command.files.get("--shardctl-test-list") or command.files.get(command.list_option, "")
    durations_path = command.files.get("--durations-path", "")
    knows_tests = own.test_list is not None or os.path.isabs(list_path)
    knows_durations = bool(own.agreement.durations.value) or os.path.isabs(durations_path)
    return not (knows_tests and knows_durations)


def _refuse_or_note_lost_folder(own: Inputs, command: _SortedCommand) -> list[str]:
    """Refuses if another folder could give another shard, and no guard's digest would show it."""
    if command.lost_at is None:
        return []
    cause = f"only a shell can tell where {command.label} runs after `{command.lost_at}`"
    if _depends_on_folder(own, command) and "--shardctl-expect" not in command.guard:
        raise ShardctlError(
            f"{cause}, and its tests or durations depend on that. "
            "Go to that folder, and give the command, without any cd, with --pytest-command."
        )
    return [f"{cause}; took the working directory."]


def _hear_default_algorithm(agreement: Agreement, command: _SortedCommand, pytest: Invocation) -> None:
    """A command that names no algorithm still means one, and it is not shardctl's default."""
    if not any(word.startswith("--splitting-algorithm") for word in command.other_args):
        configured, _ = take_options(pytest.implied_args(), ["--splitting-algorithm"])
        algorithm = configured.get("--splitting-algorithm", Algorithm.CHUNKS)
        agreement.algorithm.require(f"{command.label}, which names no algorithm", algorithm)


def _invocation(own: Inputs, command: _SortedCommand, args: list[str]) -> Invocation:
    """The command has shardctl.yaml's arguments in it already, if it is to have them."""
    return Invocation(
        project=own.pytest.project,
        cwd=command.cwd,
        env={HASH_SEED: own.pytest.env[HASH_SEED], **command.parsed.env},
        launcher=command.parsed.launcher,
        configured_args=(),
        typed_args=[*args, *own.pytest.typed_args],
        list_option=command.list_option if command.list_option in command.files else None,
    )


def with_existing_command(own: Inputs, request: Request) -> Inputs:
    """`own` is what the request says by itself. Its plan, list and durations replace the command's."""
    project, agreement = own.pytest.project, own.agreement.copy()
    command = _read(project, request)
    args = agreement.require_args(command.label, command.other_args)
    agreement.check_group()
    platforms = [*own.destination.platforms, *comma_separated(command.guard.get("--shardctl-platform", ""))]
    destination = Destination(project, command.guard.get("--shardctl-stage"), platforms)
    expected = command.guard.get("--shardctl-expect")
    expectation = Expectation.parse(expected) if expected else None

    if plan := own.plan or command.guard.get("--shardctl-plan"):  # it holds all the rest
        pytest = _invocation(own, command, args=[])
        return Inputs(pytest, destination, agreement, None, own.guessing, plan, expectation=expectation)

    notes = _refuse_or_note_lost_folder(own, command) + _hear_durations(agreement, project, request, command)
    test_list = _test_list(own, command)
    # With a list, a command that shardctl did not make may name paths and plugins that are not here.
    may_be_foreign = test_list is not None and expectation is None
    if may_be_foreign:
        pytest = _invocation(own, command, portable(args))
    else:
        pytest = _invocation(own, command, args)
    _hear_default_algorithm(agreement, command, pytest)
    file_args = [f"{option}={path}" for option, path in command.files.items()]
    kept_args = [*args, *own.pytest.typed_args, *file_args]
    existing = KeptFromCommand(kept_args, command.parsed.is_plain, notes, command.parsed.program)
    return Inputs(pytest, destination, agreement, test_list, own.guessing, None, existing, expectation)
