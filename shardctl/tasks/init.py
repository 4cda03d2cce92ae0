"""Sets a project up: its configuration, the commit hook and the merge driver. Safe to repeat."""

import re
import shlex
import shutil
import subprocess
import sysconfig
from collections.abc import Iterator
from pathlib import Path

import git

from shardctl.config.project import Project
from shardctl.config.settings import CONFIG_NAME
from shardctl.errors import ShardctlError
from shardctl.files import read_exact, relative, shown, write_atomic

HOOK_ID = "shardctl-waivers"
_CONFIG = """\
# shardctl works without any of these. Uncomment what you need.
# waivers:
#   bug-url: https://bugs.example.com/{id}
# platforms:
#   windows: sys_platform == "win32"
# stages:
#   - name: CPU-Unit
#     splits: 4
#     args: [tests]
"""
_PRE_COMMIT = f"""\
- repo: local
  hooks:
    - id: {HOOK_ID}
      name: check waivers
      entry: shardctl waivers check
      language: system
      pass_filenames: false
      always_run: true
"""


def _program(name: str) -> str | None:
    return shutil.which(name, path=sysconfig.get_path("scripts")) or shutil.which(name)


def _text(path: Path) -> str:
    return read_exact(path) if path.exists() else ""


def _write(path: Path, text: str) -> Iterator[str]:
    if not path.exists() or _text(path) != text:
        verb = "updated" if path.exists() else "created"
        write_atomic(path, text)
        yield f"{verb} {shown(path)}"


def _with_hook(config: str, name: str) -> str:
    if re.search(rf"(?m)^[^#\n]*{HOOK_ID}", config):
        return config
    config = config or "repos:\n"
    end = "\r\n" if "\r\n" in config else "\n"
    repos = re.search(r"(?m)^\ufeff?repos:[ \t]*(\[\s*\])?[ \t]*(?:#[^\r\n]*)?(?:\r?\n|\Z)", config)
    if not repos:
        raise ShardctlError(f"{name}: found no `repos:` list to add the hook {HOOK_ID} to. Add it by hand.")
    first = None if repos[1] else re.compile(r"(?m)^( *)-").search(config, repos.end())
    hook = "".join(f"{first[1] if first else '  '}{line}{end}" for line in _PRE_COMMIT.splitlines())
    head = repos[0].replace(repos[1] or "\0", "").rstrip()
    return f"{config[: repos.start()]}{head}{end}{hook}{config[repos.end() :]}"


def _is_inside(repo: git.Repo, top: Path, hook: Path) -> bool:
    return any(hook.resolve().is_relative_to(Path(folder).resolve()) for folder in (top, repo.common_dir))


def _no_hook(hook: Path, why: str, command: str) -> ShardctlError:
    return ShardctlError(
        f"no commit hook was installed, since {shown(hook)} {why}. "
        f"To check waivers before each commit, add this line to it: ({command}) || exit 1"
    )


def _through_pre_commit(top: Path, config: Path, hook: Path) -> Iterator[str]:
    yield from _write(config, _with_hook(_text(config), shown(config)))
    pre_commit = _program("pre-commit")
    if pre_commit and "pre-commit" not in _text(hook):  # it refuses where core.hooksPath is set
        done = subprocess.run([pre_commit, "install"], cwd=top, capture_output=True, text=True)
        yield (done.stdout or done.stderr).strip()
    if not shutil.which("shardctl"):
        yield "note: pre-commit looks for shardctl on PATH, where it is not now"


def _install_hook(repo: git.Repo, top: Path, project: Project, shardctl: str) -> Iterator[str]:
    hook = top / repo.git.rev_parse("--git-path", "hooks/pre-commit")
    config = top / ".pre-commit-config.yaml"
    if config.exists() and project.root == top:
        yield from _through_pre_commit(top, config, hook)
        if "pre-commit" in _text(hook):
            return
    if not hook.resolve().is_relative_to(
        Path(repo.common_dir).resolve()
    ):  # it may be committed, so it names no path of this machine
        shardctl = "shardctl"
    command = f"cd {shlex.quote(relative(project.root, top))} && exec {shardctl} waivers check --staged"
    is_inside, text = _is_inside(repo, top, hook), _text(hook)
    if is_inside and (not hook.exists() or f"# {HOOK_ID}\n" in text):
        yield from _write(hook, f"#!/bin/sh\n# {HOOK_ID}\n{command}\n")
        hook.chmod(0o755)
    elif "waivers check" not in text:
        why = (
            "is your own"
            if is_inside
            else "lies outside this clone (see core.hooksPath), and serves others too"
        )
        raise _no_hook(hook, why, command)


def install(project: Project) -> Iterator[str]:
    """Does the work, and says what changed."""
    try:
        repo = git.Repo(project.root, search_parent_directories=True)
    except git.InvalidGitRepositoryError:
        raise ShardctlError(f"{project.root} is not in a git repository. Run `git init` first.") from None
    top = Path(str(repo.working_tree_dir))
    for path, text in ((project.root / CONFIG_NAME, _CONFIG), (project.waives_file, "")):
        if not path.exists():
            yield from _write(path, text)
    attributes = project.root / ".gitattributes"
    rule = f"/{relative(project.waives_file, project.root).replace(' ', '[[:space:]]')} merge=shardctl"
    old = _text(attributes)
    if rule not in old.splitlines():
        yield from _write(attributes, old + ("\n" if old[-1:] not in ("", "\n") else "") + rule + "\n")
    shardctl = shlex.quote(_program("shardctl") or "shardctl")
    # If shardctl fails without having written markers, git would keep our side, and lose their waivers.
    driver = (
        f"before=$(cksum <%A); {shardctl} waivers merge %O %A %B --marker-size %L --path %P && exit 0; "
        '[ "$before" = "$(cksum <%A)" ] || exit 1; '
        "git merge-file -L ours -L base -L theirs --marker-size=%L %A %O %B"
    )
    with repo:
        if repo.git.config("--local", "merge.shardctl.driver", with_exceptions=False) != driver:
            repo.git.config("merge.shardctl.name", "waives.txt, merged by entry")
            repo.git.config("merge.shardctl.driver", driver)
            yield "set the merge driver in this clone's git configuration"
        yield from _install_hook(repo, top, project, shardctl)
