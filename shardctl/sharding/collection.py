"""Asks pytest, in a process of its own, for the tests that pytest-split would see."""

import json
import os
import posixpath
import re
import sys
from collections.abc import Collection, Mapping
from pathlib import Path

from shardctl.errors import ShardctlError
from shardctl.files import shown
from shardctl.ids import containers
from shardctl.pytest_args import ignores, narrows, with_files_read
from shardctl.sharding.spec import Spec
from shardctl.sharding.suite import Suite, Test

_MAX_NAMED_FILES = 50
_AS_SCRIPT = (
    "import sys; sys.path[:] = filter(None, sys.path); "
    "import runpy; runpy.run_module('pytest', run_name='__main__', alter_sys=True)"
)


def configured_words(spec: Spec, addopts: list[str] | None = None) -> list[str]:
    """The arguments that pytest puts before the command's own."""
    if addopts is None:
        addopts = spec.pytest_setup().addopts
    return with_files_read(spec.cwd, addopts + spec.words_from_environment)


def collect(spec: Spec, files: Collection[str] = (), split: Mapping[str, object] | None = None) -> Suite:
    """Collect everything, or only the named files. With `split`, pytest-split really splits."""
    as_module = spec.launcher[-1:] == ["-m"]
    try:
        return _collect(spec, files, split, as_module)
    except ShardctlError as error:
        if as_module or not re.search("ModuleNotFoundError|ImportError", str(error)):
            raise
    # Some projects count on `python -m pytest`, which adds the working directory to the import path.
    return _collect(spec, files, split, as_module=True)._replace(as_module=True)


def _paths_to(base: Path, files: Collection[str]) -> list[str]:
    """pytest reads a folder anew for each file that is named in it, so many go by their folders."""
    if len(files) <= _MAX_NAMED_FILES:
        return [str(base / path) for path in files]
    folders = {path if (base / path).is_dir() else posixpath.dirname(path) for path in files}
    if "" in folders:
        return [str(base)]
    outermost = (folder for folder in folders if folders.isdisjoint(list(containers(folder))[1:]))
    return [str(base / folder) for folder in sorted(outermost)]


def _collect(
    spec: Spec, files: Collection[str], split: Mapping[str, object] | None, as_module: bool
) -> Suite:
    import subprocess
    import tempfile

    with tempfile.TemporaryDirectory(prefix="shardctl-") as scratch:
        question, answer = Path(scratch, "question.json"), Path(scratch, "answer.json")
        request = {
            "base": str(spec.project.base),
            "files": list(files),
            "split": split,
            "secrets": spec.project.secrets.names,
            "answer": str(answer),
        }
        question.write_text(json.dumps(request), encoding="utf-8")
        words = [spec.filled(word, 1, scratch) for word in spec.args] + list(spec.extra_args)
        # pytest never ignores a file that is named to it.
        if files and not (narrows(spec.cwd, spec.extra_args) or ignores([*configured_words(spec), *words])):
            words += _paths_to(spec.project.base, files)
        if spec.own_list_option and spec.test_list:  # such a conftest may make tests from the list
            Path(scratch, "list.txt").write_text(spec.test_list.text(), encoding="utf-8")
            words.append(f"{spec.own_list_option}={scratch}/list.txt")
        start = ["-m", "pytest"] if as_module else ["-c", _AS_SCRIPT]
        done = subprocess.run(
            [
                sys.executable,
                *start,
                "-p",
                "shardctl",
                "--collect-only",
                f"--shardctl-probe={question}",
                *words,
            ],
            cwd=spec.cwd,
            env=os.environ | {name: spec.filled(value, 1, scratch) for name, value in spec.env.items()},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        if done.returncode not in (0, 5) or not answer.exists():
            printed = spec.project.secrets.hide(done.stdout.decode(errors="replace"))
            output = re.split(r"(?m)^(?==+ ERRORS =)", printed, maxsplit=1)[-1].strip()
            raise ShardctlError(
                f"pytest could not collect the tests in {shown(spec.cwd)} (exit "
                f"{done.returncode}):\n{output[-8000:]}"
            )
        found = json.loads(answer.read_bytes())
    if found["follows_cache"]:
        raise ShardctlError(
            "--lf and --sw choose tests by pytest's cache, which differs between shards and runs. "
            "Leave them out; `shardctl run --rerun` runs what failed."
        )
    tests = list(map(Test, found["ids"], found["names"], found["forms"]))
    for index, details in found["details"]:
        tests[index] = tests[index]._replace(**details)
    return Suite(tests, found["files"], with_files_read(spec.cwd, found["addopts"]), found["deselected"])
