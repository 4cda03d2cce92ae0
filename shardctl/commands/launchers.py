"""What the words before `pytest` say about the processes that a command starts."""

import os
import re
from collections.abc import Sequence

_RANK_PROGRAMS = re.compile(
    r"(?:mpirun|mpiexec|orterun|prterun)(?:\..+)?"  # as in mpiexec.hydra
    r"|aprun|jsrun|horovodrun|torchrun|torch\.distributed\.(?:run|launch)|deepspeed|accelerate"
)
_SRUN_TASKS = re.compile(r" (?:-n ?|--ntasks[ =])(\S+)")
_SRUN_MPI = re.compile(r" --mpi[ =](\S+)")


def rank_launcher(launcher: Sequence[str]) -> str | None:
    """The program that may start pytest as the ranks of one job, through MPI or otherwise.

    Ranks meet only once, so a second process of one of them is left out.
    """
    words = " ".join(launcher).split()  # also those of a script, as in `bash -c 'srun "$@"' -`
    for position, word in enumerate(words):
        program = os.path.basename(word)
        if _RANK_PROGRAMS.fullmatch(program):
            return program
        if program == "srun" and not _is_one_plain_task(" ".join(words[position:])):
            return program
    return None


def _is_one_plain_task(srun: str) -> bool:
    """Unless srun is told so, it starts as many tasks as its allocation has, which is not known here."""
    return set(_SRUN_TASKS.findall(srun)) == {"1"} and set(_SRUN_MPI.findall(srun)) <= {"none"}
