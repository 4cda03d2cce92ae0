"""Has git merge waives.txt with `shardctl waivers merge`.

That takes a rule in .gitattributes, which is committed, and the driver's command in the configuration of
each clone.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import git

from shardctl.config.project import Project
from shardctl.files import relative
from shardctl.tasks.init.programs import shardctl_on_this_machine
from shardctl.tasks.init.writing import line_end_of, text_or_empty, write_if_changed


def install_merge_driver(project: Project, repo: git.Repo) -> Iterator[str]:
    yield from _add_attribute(project, repo)
    command = _driver_command()
    if repo.git.config("--local", "merge.shardctl.driver", with_exceptions=False) != command:
        repo.git.config("merge.shardctl.name", "waives.txt, merged by entry")
        repo.git.config("merge.shardctl.driver", command)
        yield "set the merge driver in this clone's git configuration"


def _add_attribute(project: Project, repo: git.Repo) -> Iterator[str]:
    if _has_driver(project.waives_file, repo):
        return
    literal = re.sub(r"[*?[\\]", r"\\\g<0>", relative(project.waives_file, project.root))
    rule = f"/{literal.replace(' ', '[[:space:]]')} merge=shardctl"  # a space would end the pattern
    path = project.root / ".gitattributes"
    text = text_or_empty(path)
    if rule in text.splitlines():
        return
    end = line_end_of(text)
    if text and not text.endswith("\n"):
        text += end
    yield from write_if_changed(path, text + rule + end)


def _has_driver(file: Path, repo: git.Repo) -> bool:
    """By any rule, however it is spelt and wherever it stands."""
    answer: str = repo.git.check_attr("merge", "--", str(file), with_exceptions=False)
    return answer.endswith(": merge: shardctl")


def _driver_command() -> str:
    """git puts in the files of the base (%O), our side (%A) and theirs (%B), and takes the result from %A.

    If shardctl fails and leaves %A as it was, git would keep our side and lose their waivers. So git's
    own merge by lines steps in.
    """
    merge = f"{shardctl_on_this_machine()} waivers merge %O %A %B --marker-size %L --path %P"
    steps = [
        "before=$(cksum <%A)",
        f"{merge} && exit 0",
        '[ "$before" = "$(cksum <%A)" ] || exit 1',
        "git merge-file -L ours -L base -L theirs --marker-size=%L %A %O %B",
    ]
    return "; ".join(steps)
