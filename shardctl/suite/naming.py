"""Turns a test as someone typed it into the name that waivers and lists use."""

import os

from shardctl.config.project import Project
from shardctl.files import relative
from shardctl.suite.ids import path_of
from shardctl.suite.pytest_config import predict_setup


def named_from_root(project: Project, test: str) -> str:
    """People paste ids as pytest printed them, or as their shell completed them."""
    path = path_of(test)
    if project.is_mapped(test) or not path:
        return test
    folder = next((folder for folder in (project.base, project.cwd) if os.path.exists(folder / path)), None)
    folder = folder or predict_setup(project.cwd).rootdir
    return (
        relative(folder / path, project.base) + test[len(path) :] if os.path.exists(folder / path) else test
    )
