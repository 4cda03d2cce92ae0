"""Asking whether bugs are closed. GitHub is played by a server on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import NamedTuple

import pytest
from auditing import TOKEN, reasons_to_go
from support import WAIVES

ISSUES = "/repos/o/r/issues"


class Reply(NamedTuple):
    status: int
    body: dict
    headers: dict | None = None


class Received(NamedTuple):
    path: str
    authorization: str | None


class Server(NamedTuple):
    url: str
    received: list[Received]


CLOSED = Reply(200, {"state": "closed", "state_reason": "completed"})


def moved_to(location):
    return Reply(301, {"message": "Moved Permanently"}, {"Location": location})


@contextmanager
def serving(replies):
    """A server that gives these replies, by path."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            received.append(Received(self.path, self.headers["Authorization"]))
            reply = replies[self.path]
            self.send_response(reply.status)
            for name, value in (reply.headers or {}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(reply.body).encode())

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
        try:
            yield Server(f"http://127.0.0.1:{server.server_port}", received)
        finally:
            server.shutdown()


@pytest.fixture
def waive_for_issues(project, monkeypatch):
    """Waives case N of a test for issue N of an Enterprise server. A test must then set GITHUB_API_URL."""
    monkeypatch.setenv("GITHUB_SERVER_URL", "https://git.example.com")
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    project.tests("t.py", "test_a")

    def waive(numbers):
        lines = [f"t.py::test_a[{n}] SKIP (https://git.example.com/o/r/issues/{n})\n" for n in numbers]
        project.write(WAIVES, "".join(lines))

    return waive


def test_githubs_documented_replies(project, waive_for_issues, monkeypatch):
    issues = range(1, 9)
    waive_for_issues(issues)
    with serving({"/elsewhere": CLOSED}) as stranger:
        replies = {
            f"{ISSUES}/1": CLOSED,
            f"{ISSUES}/2": Reply(200, {"state": "open", "state_reason": "reopened"}),
            f"{ISSUES}/3": moved_to("/repositories/9/issues/3"),
            "/repositories/9/issues/3": CLOSED,
            f"{ISSUES}/4": Reply(404, {"message": "Not Found"}),
            f"{ISSUES}/5": Reply(410, {"message": "This issue was deleted"}),
            f"{ISSUES}/6": moved_to(f"{stranger.url}/elsewhere"),
            f"{ISSUES}/7": Reply(403, {"message": "API rate limit exceeded"}, {"X-RateLimit-Remaining": "0"}),
            # After the rate limit, issue 8 is not asked about.
        }
        with serving(replies) as github:
            monkeypatch.setenv("GITHUB_API_URL", github.url)
            assert reasons_to_go(project, "--prune") == {
                "t.py::test_a[1]": "its bug is closed (completed)",
                "t.py::test_a[3]": "its bug is closed (completed)",
            }
    assert github.received == [Received(path, f"Bearer {TOKEN}") for path in replies]
    assert stranger.received == []
    assert len(project.read(WAIVES).splitlines()) == len(issues)  # a closed bug prunes nothing

    with_server_gone = project("waivers", "audit")
    assert "8 bugs is unknown" in with_server_gone.err
    assert "cannot be reached" in with_server_gone.err


@pytest.mark.parametrize(
    ("message", "requests"),
    [
        ("You have exceeded a secondary rate limit. Please wait a few minutes before you try again.", 1),
        ("You have triggered an abuse detection mechanism.", 1),
        ("Resource not accessible by integration", 2),
    ],
)
def test_a_403_without_headers_stops_the_requests_if_it_is_a_rate_limit(
    project, waive_for_issues, monkeypatch, message, requests
):
    waive_for_issues([1, 2])
    with serving({f"{ISSUES}/1": Reply(403, {"message": message}), f"{ISSUES}/2": CLOSED}) as github:
        monkeypatch.setenv("GITHUB_API_URL", github.url)
        assert "answered 403" in project("waivers", "audit", code=None).err
    assert len(github.received) == requests


@pytest.mark.parametrize(("old", "new"), [("127.0.0.1", "localhost"), ("http:", "https:")])
def test_a_redirect_to_another_host_name_or_scheme_is_not_followed(
    project, waive_for_issues, monkeypatch, old, new
):
    waive_for_issues([1])
    replies = {"/moved": CLOSED}
    with serving(replies) as github:
        replies[f"{ISSUES}/1"] = moved_to(f"{github.url.replace(old, new)}/moved")
        monkeypatch.setenv("GITHUB_API_URL", github.url)
        assert "answered 301" in project("waivers", "audit").err
    assert [request.path for request in github.received] == [f"{ISSUES}/1"]


def test_a_loop_of_redirects_ends_as_unknown(project, waive_for_issues, monkeypatch):
    waive_for_issues([1])
    with serving({f"{ISSUES}/1": moved_to(f"{ISSUES}/1")}) as github:
        monkeypatch.setenv("GITHUB_API_URL", github.url)
        assert "answered 301" in project("waivers", "audit").err


def test_a_command_answers_for_other_trackers(project):
    project.tests("t.py", "test_a")
    bugs = ["PROJ-1", "PROJ-2", "PROJ-3", "https://x.example.com/;touch${IFS}hacked"]
    project.write(WAIVES, "".join(f"t.py::test_a[{n}] SKIP ({bug})\n" for n, bug in enumerate(bugs)))
    script = """
        case "$1" in
            PROJ-1) echo Closed;;
            PROJ-2) echo open;;
            *) echo closed; exit 3;;
        esac
    """
    project.write("ask.sh", script)
    answers = reasons_to_go(project, "--bug-command", "sh ask.sh {id}")
    assert answers == {"t.py::test_a[0]": "its bug is closed"}
    assert reasons_to_go(project, "--bug-command", "no-such-program") == {}
    assert not (project / "hacked").exists()
