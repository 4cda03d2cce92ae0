"""Runs pytest in a process of its own, with the plugin's probe in it, and reads the probe's answer."""

import json
import os
import posixpath
import re
import subprocess
import sys
import tempfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from shardctl.config.shards import shard_name
from shardctl.errors import ShardctlError
from shardctl.files import shown
from shardctl.suite.exit_codes import ExitCode
from shardctl.suite.ids import containers
from shardctl.suite.invocation import Invocation, Placeholders
from shardctl.suite.loading import PYTEST_SPLIT, SHARDCTL, loading_args
from shardctl.suite.probing import ProbeAnswer, ProbeQuestion
from shardctl.suite.pytest_args import FOLLOWS_CACHE, ignores, narrows
from shardctl.suite.testlist import TestList
from shardctl.suite.tests import Suite

_MAX_NAMED_FILES = 50
_MAX_ERROR_OUTPUT = 8000
#: Two ways to start pytest. Only the second has the working directory on its import path.
_AS_SCRIPT = (
    "-c",
    "import sys; sys.path[:] = filter(None, sys.path); "
    "import runpy; runpy.run_module('pytest', run_name='__main__', alter_sys=True)",
)
_AS_MODULE = ("-m", "pytest")


def _folder_of(base: Path, path: str) -> str:
    if (base / path).is_dir():
        return path
    return posixpath.dirname(path)


def _paths_to(base: Path, files: Collection[str]) -> list[str]:
    """pytest reads a folder anew for each file that is named in it, so many go by their folders."""
    if len(files) <= _MAX_NAMED_FILES:
        return [str(base / path) for path in files]
    folders = {_folder_of(base, path) for path in files}
    if "" in folders:
        return [str(base)]
    outermost = [folder for folder in folders if folders.isdisjoint(containers(posixpath.dirname(folder)))]
    return [str(base / folder) for folder in sorted(outermost)]


class ProbeProcess(NamedTuple):
    """See `collection.Collector` for the fields."""

    pytest: Invocation
    stage: str | None
    splits: int
    test_list: TestList | None

    def run(self, files: Sequence[str], split: Mapping[str, object] | None, *, as_module: bool) -> Suite:
        start = _AS_MODULE if as_module else _AS_SCRIPT
        project = self.pytest.project
        with tempfile.TemporaryDirectory(prefix="shardctl-") as scratch:
            question_file, answer_file = Path(scratch, "question.json"), Path(scratch, "answer")
            question = ProbeQuestion(
                base=str(project.base),
                files=files,
                split=split,
                secrets=project.secrets.names,
                answer_file=str(answer_file),
                project_folder=str(project.cwd),
                waives_file=str(project.waives_file) if project.waives_file_is_named else None,
            )
            question_file.write_text(json.dumps(question._asdict()), encoding="utf-8")
            placeholders = Placeholders(1, self.splits, shard_name(self.stage, 1), output_dir=scratch)
            probe = ["--collect-only", f"--shardctl-probe={question_file}"]
            done = subprocess.run(
                [sys.executable, *start, *probe, *self._args(files, placeholders, Path(scratch))],
                cwd=self.pytest.cwd,
                env=os.environ | {name: placeholders.fill(value) for name, value in self.pytest.env.items()},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
            if done.returncode not in (ExitCode.OK, ExitCode.NO_TESTS_COLLECTED) or not answer_file.exists():
                raise self._failure(done)
            answer = ProbeAnswer.read(answer_file)
        if answer.follows_cache:
            raise ShardctlError(FOLLOWS_CACHE)
        return answer.suite

    def _args(self, files: Sequence[str], placeholders: Placeholders, scratch: Path) -> list[str]:
        pytest = self.pytest
        args = [*map(placeholders.fill, pytest.configured_args), *pytest.typed_args]
        args += loading_args(pytest, [PYTEST_SPLIT, SHARDCTL])
        # Naming the files is quicker, but it would undo the user's own paths and --ignore options.
        if files and not narrows(pytest.cwd, pytest.typed_args) and not ignores(pytest.implied_args() + args):
            args += _paths_to(pytest.project.base, files)
        if pytest.list_option and self.test_list:
            (scratch / "list.txt").write_text(self.test_list.text(), encoding="utf-8")
            args.append(f"{pytest.list_option}={scratch / 'list.txt'}")
        return args

    def _failure(self, done: subprocess.CompletedProcess[bytes]) -> ShardctlError:
        printed = self.pytest.project.secrets.hide(done.stdout.decode(errors="replace"))
        errors = re.split(r"(?m)^(?==+ ERRORS =)", printed, maxsplit=1)[-1].strip()
        return ShardctlError(
            f"pytest could not collect the tests in {shown(self.pytest.cwd)} (exit {done.returncode}):\n"
            f"{errors[-_MAX_ERROR_OUTPUT:]}"
        )
