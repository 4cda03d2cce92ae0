"""Asks GitHub, or a GitHub Enterprise server, whether issues are closed.

The token goes to one origin only: the scheme, host and port of the API of `GITHUB_SERVER_URL`.
"""

import json
import os
import re
from http import HTTPStatus
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from shardctl.waivers.audit.bug_status import TIMEOUT_SECONDS, BugState, BugStatus

_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
#: The second is the name that older Enterprise servers have for it.
_RATE_LIMIT = re.compile(rb"(?i)rate limit|abuse detection")
_MESSAGE_BYTES = 4096


class GitHubClient:
    def __init__(self, own_api: str) -> None:
        """Only requests to the origin of `own_api` bear the token."""
        self._token = (os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN") or "").strip()
        self._own_api = own_api
        self._opener = build_opener(_SameOriginRedirects)
        #: The hosts that are not asked again, each with the answer that stands for all of its issues.
        self._given_up: dict[str, BugStatus] = {}

    def status(self, url: str) -> BugStatus:
        """Of the issue at this address of the API."""
        host = urlsplit(url).netloc
        if host in self._given_up:
            return self._given_up[host]
        try:
            return _status_of(self._get(url))
        except HTTPError as error:
            status = BugStatus.unknown(f"{host} answered {error.code}")
            if _refuses_all_requests(error):  # asking on would not help, and can get a client banned
                self._given_up[host] = status
            error.close()
            return status
        except (OSError, HTTPException):
            self._given_up[host] = BugStatus.unknown(f"{host} cannot be reached")
            return self._given_up[host]
        except (ValueError, KeyError, TypeError):  # not shown, since their text could quote the token
            return BugStatus.unknown(f"no readable answer from {host}")

    def _get(self, url: str) -> Any:
        headers = dict(_HEADERS)
        if self._token and _same_origin(url, self._own_api):
            headers["Authorization"] = f"Bearer {self._token}"
        with self._opener.open(Request(url, headers=headers), timeout=TIMEOUT_SECONDS) as reply:
            return json.load(reply)


class _SameOriginRedirects(HTTPRedirectHandler):
    """A transferred issue redirects to its new address. urllib would follow, with the token, to any host."""

    def redirect_request(
        self, req: Request, fp: Any, code: int, msg: str, headers: Any, newurl: str
    ) -> Request | None:
        if not _same_origin(newurl, req.full_url):
            return None  # urllib then raises the redirect as an HTTPError
        return super().redirect_request(req, fp, code, msg, headers, newurl)


def _same_origin(url: str, other_url: str) -> bool:
    one, other = urlsplit(url), urlsplit(other_url)
    return one.scheme == other.scheme and one.netloc == other.netloc


def _status_of(issue: Any) -> BugStatus:
    if issue["state"] not in (BugState.OPEN, BugState.CLOSED):
        return BugStatus(BugState.UNKNOWN)
    return BugStatus(BugState(issue["state"]), issue.get("state_reason") or "")


def _refuses_all_requests(error: HTTPError) -> bool:
    """The token is bad, or a rate limit has been reached."""
    if error.code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.TOO_MANY_REQUESTS):
        return True
    if error.headers.get("Retry-After") or error.headers.get("X-RateLimit-Remaining") == "0":
        return True
    return error.code == HTTPStatus.FORBIDDEN and _names_a_rate_limit(error)


def _names_a_rate_limit(error: HTTPError) -> bool:
    """Only the message tells a secondary rate limit from a repository that the token may not read."""
    try:
        return _RATE_LIMIT.search(error.read(_MESSAGE_BYTES)) is not None
    except (OSError, HTTPException):
        return True  # a server that breaks off is not asked again either
