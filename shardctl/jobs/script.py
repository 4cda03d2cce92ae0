"""The bash script of a job's attempt, which is the same on every backend but for its header.

It runs each step, keeps the highest of their exit codes, and writes that into the job's exit file as its
last act. So an empty exit file shows that the script was cut short, even to a process that never saw it run.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from shardctl import masking
from shardctl.config.project import Project
from shardctl.files import read_text, write_atomic
from shardctl.jobs.job import Job
from shardctl.results.load import EXIT_STATUS
from shardctl.shell import quote

_RUN_PYTEST = 'eval "$pytestCommand" || { code=$?; status=$((code > status ? code : status)); }'
#: Closes the masker's input, and gives it five seconds to write the rest of the log.
_WAIT_FOR_MASKER = 'exec >&- 2>&-; for _ in {1..50}; do kill -0 "$hider" || break; sleep 0.1; done'


class Step(NamedTuple):
    """One launch of a job's command."""

    #: The line that exports its pytestCommand.
    export: str
    tests: Sequence[str]
    #: Where the command expects to find `tests`. None if they are the whole shard.
    list_file: Path | None


def _quoted(path: Path) -> str:
    return quote(str(path))


@dataclass(frozen=True)
class JobScript:
    project: Project
    job: Job
    steps: Sequence[Step]
    fail_fast: bool

    def text(self, header: Sequence[str]) -> str:
        body = self._step_lines()
        if self.project.secrets.names:
            body = [*self._masker_lines(), *body, _WAIT_FOR_MASKER]
        lines = ["#!/bin/bash", *header, *self._opening_lines(), *body, *self._closing_lines()]
        return "\n".join(lines) + "\n"

    def write_test_lists(self) -> None:
        for step in self.steps:
            if step.list_file:
                write_atomic(step.list_file, json.dumps(step.tests))

    def write(self, header: Sequence[str]) -> None:
        """For each launch, since the backend's header may differ from one to the next."""
        if self.project.secrets.names:
            write_atomic(self._masker_file, read_text(Path(masking.__file__)))
        write_atomic(self.job.script_file, self.text(header))

    @property
    def _masker_file(self) -> Path:
        """A copy of the masking module. It reads the values from the environment, so no file holds them."""
        return self.job.folder / "masking.py"

    def _opening_lines(self) -> list[str]:
        job = self.job
        return [
            f"[ ! -e {_quoted(job.cancel_file)} ] || exit 130",
            f"cd {_quoted(self.project.cwd)} || exit 2",
            "trap 'exit 130' INT TERM",
            f"export SHARDCTL_RUN={quote(job.run_folder.name)} SHARDCTL_ATTEMPT={job.attempt}",
        ]

    def _masker_lines(self) -> list[str]:
        """All later output passes through the masker. It ignores signals, to log what teardowns print."""
        masker = f"python3 -I {_quoted(self._masker_file)} {' '.join(self.project.secrets.names)}"
        return [f"exec > >(trap '' INT TERM; exec {masker}) 2>&1", "hider=$!"]

    def _step_lines(self) -> list[str]:
        run_pytest = _RUN_PYTEST
        if self.fail_fast and len(self.steps) > 1:
            run_pytest = f'[ "$status" != 0 ] || {_RUN_PYTEST}'
        lines = ["status=0"]
        for step in self.steps:
            lines += [step.export, run_pytest]
        return lines

    def _closing_lines(self) -> list[str]:
        results = self.job.results_folder
        return [
            f'[ ! -d {_quoted(results)} ] || echo "$status" > {_quoted(results / EXIT_STATUS)}',
            f'echo "$status" > {_quoted(self.job.exit_file)}',
            'exit "$status"',
        ]
