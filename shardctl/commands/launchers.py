"""What the words before `pytest` say about the processes that a command starts."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

_RANK_PROGRAMS = re.compile(
    r"(?:mpirun|mpiexec|orterun|prterun)(?:\..+)?"  # as in mpiexec.hydra
    r"|aprun|jsrun|horovodrun|torchrun|torch\.distributed\.(?:run|launch)|deepspeed|accelerate"
)
_SRUN_TASKS = re.compile(r" (?:-n ?|--ntasks[ =])(\S+)")
_SRUN_MPI = re.compile(r" --mpi[ =](\S+)")
_CONDA_OPTIONS = ("-n", "--name", "-p", "--prefix", "--cwd")
_CONTAINER_OPTIONS = ("--name", "-w", "--workdir", "-u", "--user", "-v", "--volume", "-e", "--env")
#: For programs that start another, the words after which comes a name or a path, and not that program.
_BEFORE_A_NAME = {
    "conda": (*_CONDA_OPTIONS, "activate"),
    "mamba": (*_CONDA_OPTIONS, "activate"),
    "micromamba": (*_CONDA_OPTIONS, "activate"),
    "uv": ("-w", "--with", "--with-editable", "--extra", "--group", "--package", "--project", "--directory"),
    "uvx": ("-w", "--with", "--with-editable", "--from"),
    "pixi": ("-e", "--environment", "--manifest-path"),
    "poetry": ("-C", "--directory", "-P", "--project"),
    "hatch": ("-e", "--env"),
    "docker": _CONTAINER_OPTIONS,
    "podman": _CONTAINER_OPTIONS,
    "env": ("-C", "--chdir", "-u", "--unset"),
    "sudo": ("-u", "--user", "-g", "--group"),
    "srun": ("-J", "--job-name", "-p", "--partition", "-A", "--account", "-D", "--chdir"),
    "cd": ("cd",),
}


def _possible_programs(words: Sequence[str]) -> Iterator[int]:
    """The positions of all words but those known to be no program. An unknown option may take no value."""
    before_a_name: Sequence[str] = ()
    for position, (previous, word) in enumerate(pairwise(["", *words])):
        is_setting = "=" in word  # a variable, or an option with its value
        if not is_setting and previous not in before_a_name:
            before_a_name = _BEFORE_A_NAME.get(os.path.basename(word), before_a_name)
            yield position


def rank_launcher(launcher: Sequence[str]) -> str | None:
    """The program that may start pytest as the ranks of one job, through MPI or otherwise.

    Ranks meet only once, so a second process of one of them is left out.
    """
    words = " ".join(launcher).split()  # also those of a script, as in `bash -c 'srun "$@"' -`
    for position in _possible_programs(words):
        program = os.path.basename(words[position])
        if _RANK_PROGRAMS.fullmatch(program):
            return program
        if program == "srun" and not _is_one_plain_task(" ".join(words[position:])):
            return program
    return None


def _is_one_plain_task(srun: str) -> bool:
    """Unless srun is told so, it starts as many tasks as its allocation has, which is not known here."""
    return set(_SRUN_TASKS.findall(srun)) == {"1"} and set(_SRUN_MPI.findall(srun)) <= {"none"}
