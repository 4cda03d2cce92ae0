"""The .gitlab-ci.yml that a project has already, which is to include shardctl's file."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from shardctl.errors import ShardctlError
from shardctl.files import read_exact, shown
from shardctl.tasks.init.writing import line_end_of

INCLUDED = ".gitlab/shardctl.yml"
_NOT_IN_MERGE_REQUESTS = """[{if: '$CI_PIPELINE_SOURCE != "merge_request_event"'}]"""


class TheirPipeline:
    def __init__(self, path: Path) -> None:
        self._text = read_exact(path)
        try:  # it may have tags of GitLab's own, and a header before it
            documents = list(yaml.load_all(self._text, yaml.BaseLoader))
        except (yaml.YAMLError, RecursionError) as error:
            raise ShardctlError(f"{shown(path)} is not valid YAML: {error}") from None
        self._top_level: Mapping[str, Any] = {}
        if documents and isinstance(documents[-1], dict):
            self._top_level = documents[-1]

    @property
    def includes_ours(self) -> bool:
        return INCLUDED in self._text

    @property
    def has_includes(self) -> bool:
        return "include" in self._top_level

    @property
    def stage_for_tests(self) -> str:
        """That of the job that runs pytest now, or else the likeliest."""
        jobs = [job for job in self._top_level.values() if isinstance(job, dict)]
        in_use = [job["stage"] for job in jobs if "stage" in job and "pytest" in str(job.get("script"))]
        stages = [stage for stage in self._top_level.get("stages", []) if stage not in (".pre", ".post")]
        named_so = [stage for stage in stages if "test" in stage]
        return str([*in_use, *named_so, *stages, "test"][0])

    @property
    def may_run_for_merge_requests(self) -> bool:
        """Without any of these words, GitLab makes only branch pipelines."""
        return bool(re.search(r"\b(workflow|rules|only|except|include)\b", self._text))

    @property
    def has_workflow(self) -> bool:
        return "workflow" in self._top_level

    @property
    def entry_for_ours(self) -> str:
        """Our jobs have rules, so they would start a merge request pipeline that lacks the project's jobs."""
        if self.may_run_for_merge_requests:
            return f"{{local: {INCLUDED}}}"
        return f"{{local: {INCLUDED}, rules: {_NOT_IN_MERGE_REQUESTS}}}"

    def text_with_include(self) -> str:
        added = f"\ninclude:\n  - {self.entry_for_ours}\n"
        return self._text + added.replace("\n", line_end_of(self._text))
