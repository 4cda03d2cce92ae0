"""Finds the repository that a CI system can get shardctl from."""

import importlib.metadata
import json
import re
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

import git

from shardctl.errors import ShardctlError

_OWNER_AND_NAME = r"[\w.-]+/[\w.-]+"


class Address(NamedTuple):
    #: As git takes it, with a scheme and without a password.
    url: str
    #: A commit, a tag or a branch.
    ref: str

    @property
    def for_pip(self) -> str:
        return f"git+{self.url}@{self.ref}"

    @property
    def on_github(self) -> str | None:
        """OWNER/NAME, if it is there."""
        parts = urlsplit(self.url)
        if parts.hostname != "github.com":
            return None
        return parts.path.strip("/").removesuffix(".git")

    @property
    def is_on_this_machine(self) -> bool:
        return self.url.startswith("file:")


def parse_address(text: str) -> Address:
    """GitHub's OWNER/NAME or a git URL, either of which may end in @REF."""
    url = text.strip().removeprefix("git+")
    if re.fullmatch(rf"{_OWNER_AND_NAME}(@\S+)?", url):
        url = f"https://github.com/{url}"
    parts = urlsplit(_as_url(url))
    path, _, ref = parts.path.partition("@")
    if not (parts.scheme and path.strip("/")) or re.search(r"\s", url):
        raise ShardctlError(
            f"--repository takes OWNER/NAME or a git URL, with @REF if you like, not '{text}'."
        )
    return Address(parts._replace(path=path, fragment="").geturl(), ref or "main")


def _as_url(remote: str) -> str:
    """Git also takes a path, and ssh's USER@HOST:PATH. A token must not end up in a committed file."""
    if remote.startswith("/"):
        return f"file://{remote}"
    if short := re.fullmatch(r"([\w.-]+@[\w.-]+):/?(.+)", remote):
        return f"ssh://{short[1]}/{short[2]}"
    return re.sub(r"^(https?://)[^/]*@", r"\1", remote)


def installed_address() -> Address | None:
    """By the note that installers leave (PEP 610). For a clone on this machine, that of its origin."""
    note = json.loads(importlib.metadata.distribution("shardctl").read_text("direct_url.json") or "{}")
    url = note.get("url", "")
    commit = note.get("vcs_info", {}).get("commit_id")
    if url.startswith("file:") and (origin := _origin_of(url2pathname(urlsplit(url).path), commit)):
        return origin
    if commit:
        return Address(_as_url(url), commit)
    return None


def _origin_of(clone: str, commit: str | None) -> Address | None:
    try:
        with git.Repo(clone) as repo:
            origin = Address(_as_url(repo.remote("origin").url), commit or repo.head.commit.hexsha)
    except (git.GitError, ValueError):  # no clone, no origin or no commit
        return None
    if origin.is_on_this_machine:
        return None
    return origin
