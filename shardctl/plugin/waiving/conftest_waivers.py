"""Shares the waivers with a project's own conftest, so that it does what the plugin does.

The plugin marks the tests of this run in any case. But a lifted waiver must not reach the conftest, and only
the conftest can pass a waiver on to the inner pytest of a mapped entry. So it gets a file for this very run.
"""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import NamedTuple

import pytest

from shardctl.config.project import Project
from shardctl.files import read_text, relative, split_lines
from shardctl.plugin.conftest_option import ConftestOption
from shardctl.suite.grammar import WAIVED_REASON, Entry
from shardctl.suite.ids import rebase
from shardctl.suite.simple_lines import reason_for, text_of
from shardctl.waivers.conftest_file import WRITTEN_FOR_RUN, WrittenFrom, conftest_text, exact_waivers
from shardctl.waivers.file import WaivesFile
from shardctl.waivers.inner import InnerWaivers
from shardctl.waivers.matching import Waivers, waivers_of


def _marked_lines(file: Path | None) -> list[Entry]:
    """The waivers in a conftest's file, each with the reason that it had before shardctl wrote it there."""
    if file is None:
        return []
    waivers = WaivesFile.read(file).parsed.waivers
    return [waiver._replace(reason=waiver.reason.removeprefix(WAIVED_REASON)) for waiver in waivers]


class ConftestWaivers:
    """For a run that has one of shardctl's options."""

    def __init__(self, config: pytest.Config, project: Project) -> None:
        self._config = config
        self._project = project
        self._option = ConftestOption(config, project.settings.pytest.waives_option)
        self._given = self._option.file
        text = ""
        if self._given:
            text = read_text(self._given)
        self._written_from = WrittenFrom.of(text)
        self.has_file = self._given is not None
        #: A test has started this pytest, which inherits PYTEST_ADDOPTS. All is settled already.
        self.is_inner_run = text.startswith(WRITTEN_FOR_RUN)
        #: The waivers file that the run goes by, from the project's root.
        self.file = relative(self._source, project.root)

    @property
    def tags(self) -> Collection[str]:
        """The platform tags that the conftest's file was written for."""
        if self._written_from is None:
            return ()
        return self._written_from.tags

    @property
    def _source(self) -> Path:
        if self._given is None or self._project.waives_file_is_named:
            return self._project.waives_file
        if self._written_from:
            return self._project.root / self._written_from.source
        return self._given

    def waivers(self) -> Waivers:
        project, source = self._project, self._source
        if self._given and not source.exists():  # a node may have only the files that its command names
            return Waivers(project, _marked_lines(self._given))
        if source == project.waives_file:
            return waivers_of(project)
        return Waivers(project, WaivesFile.read(source).waivers)

    def hand_over(self, waivers: Waivers, tags: Collection[str], is_lifted: Callable[[Entry], bool]) -> None:
        if self._given is None:
            return
        lines = _marked_lines(self._given)
        tests = {line.test: self._name_of(line.test) for line in lines}
        inner = InnerWaivers(waivers)
        tests |= inner.by_spelling(inner.waived_names)
        # The conftest may know of a platform that shardctl was not told.
        platforms = {line.platform for line in lines if line.platform}
        exact = [one for one in exact_waivers(waivers, tests, tags, platforms) if not is_lifted(one.waiver)]
        self._option.replace(conftest_text(WRITTEN_FOR_RUN, waivers, exact))

    def share_list(self, is_lifted: Callable[[Entry], bool]) -> dict[str, Entry]:
        """By name, the waivers in the conftest's list. It gets the list without those that are lifted."""
        option = ConftestOption(self._config, self._project.settings.pytest.list_option)
        marked = _marked_lines(option.file)
        if option.file and any(map(is_lifted, marked)):
            lines = split_lines(read_text(option.file))
            for waiver in filter(is_lifted, marked):
                lines[waiver.line - 1] = waiver.subject
            option.replace(text_of(lines))
        return {self._name_of(waiver.test): waiver for waiver in marked if not waiver.platform}

    def _name_of(self, test: str) -> str:
        project = self._project
        if project.is_mapped(test):
            return project.test_name(test)
        name = rebase(test, self._config.rootpath, project.base)
        if name.startswith("../"):  # a test outside the project goes by its id
            name = test
        return project.test_name(name)


class WaiverSource(NamedTuple):
    """The waivers that a run goes by."""

    waivers: Waivers
    #: From the project's root.
    file: str
    #: The platform tags, such as H100, which choose among the waivers.
    tags: frozenset[str]
    #: By name, the markers in a list that only the conftest was given.
    in_conftests_list: Mapping[str, Entry] = {}
    #: Whether the conftest can pass waivers on to the pytest inside a mapped entry.
    reaches_inside: bool = False
    #: The plugin marks nothing in these two kinds of run, so `waivers` is empty.
    is_left_to_conftest: bool = False
    is_inner_run: bool = False


def settle_source(
    config: pytest.Config,
    project: Project,
    tags: frozenset[str],
    has_options: bool,
    is_lifted: Callable[[Entry], bool],
) -> WaiverSource:
    """If the run has one of shardctl's options, a conftest that takes files gets new ones."""
    settings = project.settings.pytest
    empty = WaiverSource(Waivers(project, ()), relative(project.waives_file, project.root), tags)
    if settings.waives_option and not has_options:
        return empty._replace(is_left_to_conftest=True)
    if not (has_options and (settings.waives_option or settings.list_option)):
        return empty._replace(waivers=waivers_of(project))
    conftest = ConftestWaivers(config, project)
    if conftest.is_inner_run:
        return empty._replace(is_inner_run=True)
    source = WaiverSource(
        waivers=conftest.waivers(),
        file=conftest.file,
        tags=tags.union(conftest.tags),
        in_conftests_list=conftest.share_list(is_lifted),
        reaches_inside=conftest.has_file,
    )
    conftest.hand_over(source.waivers, source.tags, is_lifted)
    return source


def remove_conftests_mark(item: pytest.Item, bug: str) -> None:
    """Of a waiver that is lifted or beaten. A conftest may have read its file before it was replaced."""
    item.own_markers[:] = [mark for mark in item.own_markers if mark.kwargs.get("reason") != reason_for(bug)]
