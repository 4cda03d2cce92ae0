"""Adds shardctl's hook to a .pre-commit-config.yaml. It edits the text, to keep comments and layout."""

import re
import textwrap

from shardctl.errors import ShardctlError
from shardctl.tasks.init.writing import line_end_of

HOOK_ID = "shardctl-waivers"
_LOCAL_REPO = f"""\
- repo: local
  hooks:
    - id: {HOOK_ID}
      name: check waivers
      entry: shardctl waivers check --all-projects
      language: system
      stages: [pre-commit, pre-merge-commit, pre-push, manual]
      pass_filenames: false
      always_run: true
"""
_DEFAULT_INDENT = "  "

_HOOK_OUTSIDE_COMMENT = re.compile(rf"(?m)^[^#\n]*{HOOK_ID}")
_REPOS_LINE = re.compile(
    r"(?m)^\ufeff?repos:(?P<empty_list>[ \t]*\[\s*\])?[ \t]*(?:#[^\r\n]*)?(?P<end>\r?\n|\Z)"
)
_LIST_ITEM = re.compile(r"(?m)^(?P<indent> *)-")


def with_hook(config: str, file_name: str) -> str:
    """The configuration with the hook as the first of its `repos`, unless it has the hook already."""
    if _HOOK_OUTSIDE_COMMENT.search(config):
        return config
    config = config or "repos:\n"
    repos = _REPOS_LINE.search(config)
    if not repos:
        raise ShardctlError(
            f"{file_name}: found no `repos:` list to add the hook {HOOK_ID} to. Add it by hand."
        )
    before = config[: repos.start()]
    after = config[repos.end() :]

    repos_line = repos.group()
    indent = _DEFAULT_INDENT
    if repos["empty_list"]:
        repos_line = repos_line.replace(repos["empty_list"], "", 1)
    elif first_item := _LIST_ITEM.search(after):
        indent = first_item["indent"]

    end = repos["end"] or line_end_of(config)
    hook = textwrap.indent(_LOCAL_REPO, indent).replace("\n", end)
    return before + repos_line.removesuffix(end) + end + hook + after
