"""What a user or a launcher asks for, as it was typed."""

import os
from collections.abc import Sequence
from typing import NamedTuple

StrPath = str | os.PathLike[str]


class Request(NamedTuple):
    """The options of `shardctl select`. Paths count from `cwd`, the working directory by default."""

    splits: int | None = None
    group: int | None = None
    split_group: int | None = None
    splitting_algorithm: str | None = None
    durations_path: StrPath | None = None
    durations_dir: StrPath | None = None
    test_list: StrPath | None = None
    stage: str | None = None
    plan: StrPath | None = None
    pytest_command: str | None = None
    script_prefix: StrPath | None = None
    assume_functions: bool = False
    platforms: Sequence[str] = ()
    waives_file: StrPath | None = None
    pytest_args: Sequence[str] = ()
    cwd: StrPath | None = None
