"""Asks whether bugs are closed. Whatever goes wrong, the answer is unknown and never closed."""

import json
import os
import re
import subprocess
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.parse import urljoin, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from shardctl.waivers.bugs import Bug

TIMEOUT_SECONDS = 20


class State(NamedTuple):
    state: str  # open, closed or unknown
    detail: str = ""


class _NoRedirects(HTTPRedirectHandler):
    """urllib would carry the token to whatever host a redirect names."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


class _GitHub:
    def __init__(self) -> None:
        server = urlsplit(os.environ.get("GITHUB_SERVER_URL") or "https://github.com").netloc.lower()
        default = "https://api.github.com" if server == "github.com" else f"https://{server}/api/v3"
        self._own_api = (os.environ.get("GITHUB_API_URL") or default).rstrip("/")
        self._apis = {"github.com": "https://api.github.com", server: self._own_api}
        self._token = (os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN") or "").strip()
        self._given_up: dict[str, State] = {}

    def url(self, bug: Bug) -> str | None:
        link = re.match(
            r"(?i)https?://(?:www\.)?([^/]+)/([\w-]+/[\w.-]+)/(?:issues|pull)/([0-9]+)\b", bug.text
        )
        api = link and self._apis.get(link[1].lower())
        return f"{api}/repos/{link[2]}/issues/{link[3]}" if link and api else None

    def _get(self, url: str, redirects: int = 3) -> Any:
        headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
        if self._token and urlsplit(url)[:2] == urlsplit(self._own_api)[:2]:
            headers["Authorization"] = f"Bearer {self._token}"
        try:
            with build_opener(_NoRedirects).open(
                Request(url, headers=headers), timeout=TIMEOUT_SECONDS
            ) as reply:
                return json.load(reply)
        except HTTPError as error:
            error.close()
            moved = urljoin(url, error.headers.get("Location", ""))
            if error.code in (301, 302, 307) and redirects and urlsplit(moved)[:2] == urlsplit(url)[:2]:
                return self._get(moved, redirects - 1)  # a transferred issue
            raise

    def state(self, url: str) -> State:
        host = urlsplit(url).netloc
        if host in self._given_up:
            return self._given_up[host]
        try:
            issue = self._get(url)
            known = issue["state"] in ("open", "closed")
            return State(issue["state"], issue.get("state_reason") or "") if known else State("unknown")
        except HTTPError as error:
            state = State("unknown", f"{host} answered {error.code}")
            limited = error.headers.get("Retry-After") or error.headers.get("X-RateLimit-Remaining") == "0"
            if error.code in (401, 429) or limited:  # asking on would not help, and can get a client banned
                self._given_up[host] = state
            return state
        except (OSError, HTTPException):
            return self._given_up.setdefault(host, State("unknown", f"{host} cannot be reached"))
        except (ValueError, KeyError, TypeError):  # their text could quote the token
            return State("unknown", f"no readable answer from {host}")


def _ask_command(command: Sequence[str], bug: Bug) -> State:
    bug_id = bug.id if bug.tracker or bug.id == bug.text else bug.text
    words = [word.replace("{id}", bug_id).replace("{url}", bug.text) for word in command]
    try:
        done = subprocess.run(
            words if words != list(command) else [*words, bug_id],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return State("unknown", f"{command[0]}: {getattr(error, 'strerror', 'timed out')}")
    answer = done.stdout.decode(errors="replace").strip().lower()
    if done.returncode == 0 and answer in ("open", "closed"):
        return State(answer)
    return State("unknown", f"{command[0]} exited {done.returncode}, and must print open or closed")


def bug_states(bugs: Iterable[Bug], command: Sequence[str] = ()) -> dict[Bug, State]:
    github = _GitHub()
    urls = {bug: github.url(bug) for bug in bugs}
    states = {bug: github.state(url) for bug, url in urls.items() if url}  # in turn, as GitHub asks
    others = [bug for bug in urls if bug not in states]
    if not command:
        return states | dict.fromkeys(others, State("unknown", "not on GitHub, and no bug-command is set"))
    with ThreadPoolExecutor(4) as pool:
        return states | dict(
            zip(others, pool.map(lambda bug: _ask_command(command, bug), others), strict=True)
        )
