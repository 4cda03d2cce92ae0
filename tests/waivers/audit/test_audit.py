import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support import WAIVES

TOKEN = "token-that-must-stay-secret"


def audited(project, *args):
    done = project("waivers", "audit", "--format", "json", *args, code=(0, 1))
    assert TOKEN not in done.out + done.err
    return {row["test"]: "; ".join(row["reasons"]) for row in done.json}


def test_only_what_passed_everywhere_or_is_gone_is_pruned(project):
    project.write("shardctl.yaml", "platforms: {A: , B: }")
    project.tests("test_t.py", "test_fixed", "test_late")
    project.tests("test_b.py", "test_bad_on_b", body="assert os.environ['SHARDCTL_PLATFORM'] == 'A'")
    project.tests("test_wide.py", "test_tried", "test_untried")
    project.write("test_gpu.py", "import pytest\npytest.importorskip('gpu')\ndef test_g(): pass")
    kept = (
        "test_b.py::test_bad_on_b SKIP (1)\ntest_gpu.py::test_g SKIP (1)\n"
        "test_t.py::test_late SKIP (1) # until=2020-01-01\ntest_wide.py SKIP (1)\n"
    )
    project.commit(waives=f"gone.py::test_a SKIP (1)\n{kept}test_t.py::test_fixed SKIP (1)\n")

    def trial(platform, *more):
        options = ("--shardctl-run-waived", "-k", "not untried and not late", *more)
        project.pytest(*options, env={"SHARDCTL_PLATFORM": platform}, code=(0, 1))

    trial("A", "--shardctl-record=runs")
    trial("A", "--shardctl-record=runs")
    trial("B", "--shardctl-record=runs")
    assert "test_t.py::test_fixed" not in audited(project, "runs", "--min-runs", 2)
    trial("B", "--junitxml=b.xml")
    found = audited(project, "runs", "b.xml", "--min-runs", 2, "--collect")
    assert found.keys() == {"gone.py::test_a", "test_t.py::test_late", "test_t.py::test_fixed"}
    done = project("waivers", "audit", "runs", "b.xml", "--min-runs", 2, "--prune", code=1)
    assert "expired on 2020-01-01 (0 days old, by Test)" in done.out
    assert project.read(WAIVES) == kept


def test_passes_from_before_the_waiver_prove_nothing(project):
    project.tests("test_t.py", "test_a")
    project.pytest("--shardctl-record=runs")
    project.write(WAIVES, "test_t.py::test_a SKIP (1)\n")
    assert audited(project, "runs", "--min-runs", 1) == {}


@contextmanager
def server(replies):
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append((self.path, self.headers["Authorization"]))
            status, body, headers = replies[self.path]
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{running.server_port}", requests
        finally:
            running.shutdown()


@pytest.fixture
def tracked(project, monkeypatch):
    project.tests("t.py", "test_a")
    project.write(
        WAIVES,
        "".join(f"t.py::test_a[{n}] SKIP (https://git.example.com/o/r/issues/{n})\n" for n in range(1, 9)),
    )
    monkeypatch.setenv("GITHUB_SERVER_URL", "https://git.example.com")
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return project


def test_githubs_documented_replies(tracked, monkeypatch):
    closed, issues = (200, {"state": "closed", "state_reason": "completed"}, {}), "/repos/o/r/issues"
    with server({"/elsewhere": closed}) as (other, other_requests):
        replies = {
            f"{issues}/1": closed,
            f"{issues}/2": (200, {"state": "open", "state_reason": "reopened"}, {}),
            f"{issues}/3": (301, {"message": "Moved Permanently"}, {"Location": "/repositories/9/issues/3"}),
            "/repositories/9/issues/3": closed,
            f"{issues}/4": (404, {"message": "Not Found"}, {}),
            f"{issues}/5": (410, {"message": "This issue was deleted"}, {}),
            f"{issues}/6": (301, {}, {"Location": f"{other}/elsewhere"}),
            f"{issues}/7": (403, {"message": "API rate limit exceeded"}, {"X-RateLimit-Remaining": "0"}),
        }
        with server(replies) as (api, requests):
            monkeypatch.setenv("GITHUB_API_URL", api)
            assert audited(tracked, "--prune") == dict.fromkeys(
                ["t.py::test_a[1]", "t.py::test_a[3]"], "its bug is closed (completed)"
            )
    assert requests == [(path, f"Bearer {TOKEN}") for path in replies]
    assert other_requests == []
    assert len(tracked.read(WAIVES).splitlines()) == 8
    done = tracked("waivers", "audit")  # the server is gone
    assert "8 bugs is unknown" in done.err and "cannot be reached" in done.err


def test_a_command_answers_for_other_trackers(project):
    project.tests("t.py", "test_a")
    bugs = ["PROJ-1", "PROJ-2", "PROJ-3", "https://x.example.com/;touch${IFS}hacked"]
    project.write(WAIVES, "".join(f"t.py::test_a[{n}] SKIP ({bug})\n" for n, bug in enumerate(bugs)))
    project.write(
        "ask.sh", 'case "$1" in PROJ-1) echo Closed;; PROJ-2) echo open;; *) echo closed; exit 3;; esac'
    )
    assert audited(project, "--bug-command", "sh ask.sh {id}") == {"t.py::test_a[0]": "its bug is closed"}
    assert audited(project, "--bug-command", "no-such-program") == {}
    assert not (project / "hacked").exists()
