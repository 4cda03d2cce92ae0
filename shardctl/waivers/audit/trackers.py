"""Asks whether bugs are closed. Whatever goes wrong, the answer is unknown and never closed."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple
from urllib.parse import urlsplit

from shardctl.waivers.audit.bug_status import TIMEOUT_SECONDS, BugState, BugStatus
from shardctl.waivers.bugs import Bug

_GITHUB_HOST = "github.com"
_GITHUB_API = "https://api.github.com"
_ISSUE_LINK = (
    r"(?i)https?://(?:www\.)?(?P<host>[^/]+)/(?P<repository>[\w-]+/[\w.-]+)"
    r"/(?:issues|pull)/(?P<number>[0-9]+)\b"
)
_COMMANDS_AT_ONCE = 4


def ask_trackers(bugs: Iterable[Bug], bug_command: Sequence[str]) -> dict[Bug, BugStatus]:
    """GitHub answers for its own issues, and the user's command, if there is one, for all other bugs."""
    server = _GitHubServer.from_environment()
    issue_urls = {}
    other_bugs = []
    for bug in dict.fromkeys(bugs):
        if url := server.issue_url(bug):
            issue_urls[bug] = url
        else:
            other_bugs.append(bug)
    return _ask_github(server, issue_urls) | _ask_command(bug_command, other_bugs)


class _GitHubServer(NamedTuple):
    """The one that this project is on: github.com, or a GitHub Enterprise server."""

    host: str
    api: str

    @classmethod
    def from_environment(cls) -> "_GitHubServer":
        host = urlsplit(os.environ.get("GITHUB_SERVER_URL") or f"https://{_GITHUB_HOST}").netloc.lower()
        if api := os.environ.get("GITHUB_API_URL"):
            return cls(host, api.rstrip("/"))
        if host == _GITHUB_HOST:
            return cls(host, _GITHUB_API)
        return cls(host, f"https://{host}/api/v3")

    def issue_url(self, bug: Bug) -> str | None:
        """The API's address for a bug. None unless it is an issue on this server or on github.com."""
        link = re.match(_ISSUE_LINK, bug.text)
        if link is None:
            return None
        apis = {_GITHUB_HOST: _GITHUB_API, self.host: self.api}
        api = apis.get(link["host"].lower())
        if not api:
            return None
        return f"{api}/repos/{link['repository']}/issues/{link['number']}"


def _ask_github(server: _GitHubServer, issue_urls: Mapping[Bug, str]) -> dict[Bug, BugStatus]:
    if not issue_urls:
        return {}
    from shardctl.waivers.audit.github import GitHubClient  # loads HTTP and TLS

    client = GitHubClient(server.api)
    return {bug: client.status(url) for bug, url in issue_urls.items()}  # one at a time, as GitHub asks


def _ask_command(command: Sequence[str], bugs: Sequence[Bug]) -> dict[Bug, BugStatus]:
    if not command:
        return dict.fromkeys(bugs, BugStatus.unknown("not on GitHub, and no bug-command is set"))
    with ThreadPoolExecutor(_COMMANDS_AT_ONCE) as pool:
        statuses = pool.map(lambda bug: _run_command(command, bug), bugs)
        return dict(zip(bugs, statuses, strict=True))


def _run_command(command: Sequence[str], bug: Bug) -> BugStatus:
    program = command[0]
    try:
        done = subprocess.run(
            _filled_in(command, bug), stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT_SECONDS
        )
    except OSError as error:
        return BugStatus.unknown(f"{program}: {error.strerror}")
    except subprocess.TimeoutExpired:
        return BugStatus.unknown(f"{program}: timed out")
    answer = done.stdout.decode(errors="replace").strip().lower()
    if done.returncode == 0 and answer in (BugState.OPEN, BugState.CLOSED):
        return BugStatus(BugState(answer))
    return BugStatus.unknown(f"{program} exited {done.returncode}, and must print open or closed")


def _filled_in(command: Sequence[str], bug: Bug) -> list[str]:
    """The command for one bug. If it has neither `{id}` nor `{url}`, the id becomes its last argument."""
    # A bug without a tracker is a bare key, or a link that holds no id. Either is passed as it is written.
    bug_id = bug.id if bug.tracker else bug.text
    words = [word.replace("{id}", bug_id).replace("{url}", bug.text) for word in command]
    if words == list(command):
        words.append(bug_id)
    return words
