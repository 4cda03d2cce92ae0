"""Turns a test as someone typed it into the name that waivers and lists use."""

import os

from shardctl.files import relative
from shardctl.ids import path_of
from shardctl.project import Project
from shardctl.sharding.pytest_args import predict_setup


def named_from_root(project: Project, test: str) -> str:
    """People paste ids as pytest printed them, or as their shell completed them."""
    path = path_of(test)
    if any(test.startswith(rule["prefix"]) for rule in project.settings.get("entries", ())) or not path:
        return test
    folder = next((folder for folder in (project.base, project.cwd) if os.path.exists(folder / path)), None)
    folder = folder or predict_setup(project.cwd, [])[0]
    return (
        relative(folder / path, project.base) + test[len(path) :] if os.path.exists(folder / path) else test
    )
