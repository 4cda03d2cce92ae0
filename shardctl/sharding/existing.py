"""Takes a split's inputs from a pytestCommand that already exists."""

import os
import re
from pathlib import Path

from shardctl.errors import ShardctlError
from shardctl.files import relative, shown
from shardctl.project import split_tags
from shardctl.pytest_args import portable, selecting, take_options
from shardctl.sharding.algorithms import CHUNKS
from shardctl.sharding.collection import configured_words
from shardctl.sharding.shell import read_command
from shardctl.sharding.spec import Spec
from shardctl.sharding.testlist import read_test_list

_OURS = ("plan", "expect", "platform", "stage", "source")


def _durations_here(spec: Spec, path: str, durations_dir: Path) -> Spec:
    if os.path.isfile(spec.cwd / path):
        return spec._replace(durations=path)
    local = durations_dir / os.path.basename(path)
    if not local.is_file():
        raise ShardctlError(
            f"the command's durations file {path} is not on this host, and neither is {shown(local)}. "
            "Name its folder with --durations-dir, or the file with --durations-path."
        )
    note = f"{path} is not on this host; read {shown(local)} instead."
    return spec._replace(durations=relative(local, spec.cwd), notes=[*spec.notes, note])


def _refuse_variables(words: list[str], source: str) -> None:
    """Nothing is executed, so nobody knows what a variable in such a place selects."""
    if unknown := [word for word in selecting(words) if re.fullmatch(r"\$\{?\w+\}?", word)]:
        raise ShardctlError(
            f"{source} chooses its tests by {unknown[0]}. Give it with the variable expanded."
        )


def with_command(spec: Spec, command: str, source: str, durations_dir: Path) -> Spec:
    """`spec` holds shardctl's own options. Its list and durations replace the command's."""
    parts = read_command(command)
    if not parts.plain:
        _refuse_variables(parts.args, source)
    if os.path.isdir(spec.cwd / parts.folder):
        durations = spec.durations and str(spec.cwd / spec.durations)
        spec = spec._replace(cwd=(spec.cwd / parts.folder).resolve(), durations=durations)
    list_option = spec.own_list_option or "--test-list"
    file_options = ("--durations-path", list_option, "--shardctl-test-list")
    found, words = take_options(parts.args, [*file_options, *(f"--shardctl-{name}" for name in _OURS)])
    names_algorithm = any(word.startswith("--splitting-algorithm") for word in words)
    spec, words = spec.given_words(source, words)
    spec.check_group()
    words = [word for word in words if word != "--version"]  # how --no-guard ends an empty shard
    kept = [f"{option}={found[option]}" for option in file_options if option in found]
    spec = spec._replace(
        existing=parts._replace(args=[*words, *spec.extra_args, *kept]),
        env={"PYTHONHASHSEED": spec.env["PYTHONHASHSEED"]} | parts.env,
        launcher=parts.launcher,
        args=(),
        plan=spec.plan or found.get("--shardctl-plan"),
        expect=found.get("--shardctl-expect"),
        stage=found.get("--shardctl-stage"),
        platforms=[*spec.platforms, *split_tags(found.get("--shardctl-platform", ""))],
        own_list_option=list_option if list_option in found else None,
    )
    if spec.plan:
        return spec._replace(existing=None)
    if "--durations-path" in found and not spec.durations:
        spec = _durations_here(spec, found["--durations-path"], durations_dir)
    path = found.get("--shardctl-test-list") or found.get(list_option)
    if path and not spec.test_list:
        if not os.path.isfile(spec.cwd / path):
            raise ShardctlError(
                f"the command's test list {path} is not on this host. Give it with --test-list."
            )
        spec = spec._replace(test_list=read_test_list(path, spec.cwd))
    # With a list, the command may be for another host, whose paths and plugins are not here.
    local = spec.test_list is None or spec.expect
    spec = spec._replace(extra_args=[*(words if local else portable(words)), *spec.extra_args])
    if names_algorithm:
        return spec
    configured, _ = take_options(configured_words(spec), ["--splitting-algorithm"])
    algorithm = configured.get("--splitting-algorithm", CHUNKS)
    return spec.given(f"{source}, which names no algorithm", algorithm=algorithm)
