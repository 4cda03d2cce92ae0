"""What `probe_process` and the plugin's probe tell each other, through two files in a private folder."""

import pickle
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from shardctl.suite.tests import Suite


class ProbeQuestion(NamedTuple):
    #: The folder that tests are named from.
    base: str
    #: The files and folders to import. Empty for all.
    files: Sequence[str]
    #: Values for pytest-split's options, if it is really to split.
    split: Mapping[str, object] | None
    #: The names of the variables that hold secrets.
    secrets: Sequence[str]
    answer_file: str
    #: Where shardctl found the project, and the waivers file if one was named.
    project_folder: str
    waives_file: str | None


class ProbeAnswer(NamedTuple):
    suite: Suite
    #: An option such as --lf chooses tests by pytest's cache.
    follows_cache: bool

    def write(self, file: Path) -> None:
        file.write_bytes(pickle.dumps(self))

    @staticmethod
    def read(file: Path) -> "ProbeAnswer":
        answer: ProbeAnswer = pickle.loads(file.read_bytes())
        return answer
