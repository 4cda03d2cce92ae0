"""Turns a test as someone typed it into the name that waivers and lists use."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from shardctl.config.project import Project
from shardctl.files import relative
from shardctl.suite.ids import path_of
from shardctl.suite.mapped_entries import without_slash
from shardctl.suite.pytest_config import predict_config


def named_from_root(project: Project, test: str) -> str:
    """The test with its path counted from the project's base folder; unchanged if no such path is found."""
    path = path_of(test)
    if project.is_mapped(test) or not path:
        return without_slash(project, test)
    for folder in _likely_origins(project):
        if os.path.exists(folder / path):
            return as_mapped(project, relative(folder / path, project.base)) + test.removeprefix(path)
    return test


def as_mapped(project: Project, path: str) -> str:
    """The tests of a mapped entry may lie beside the base folder, and are named from the folder above."""
    from_above = re.sub(r"^(\.\./)+", "", path)
    if project.is_mapped(from_above):
        return from_above
    return path


def _likely_origins(project: Project) -> Iterator[Path]:
    """People paste ids as waivers have them, as their shell completed them, or as pytest printed them."""
    yield project.base
    yield project.cwd
    yield predict_config(project.cwd).rootdir
