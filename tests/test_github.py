"""Runs the workflows' shell steps as GitHub would, on event payloads, with a stand-in for `gh`."""

import json
import os
import re

import pytest
import yaml
from support import REPOSITORY, WAIVES, need

GH = """#!/bin/bash
jq -nc '$ARGS.positional' --args -- "$@" >> "$RUNNER_TEMP/gh.log"
jq --arg path "$2" '.[$path] // {}' "$RUNNER_TEMP/replies.json"
"""


def load(name):
    return yaml.safe_load((REPOSITORY / ".github" / name).read_text())


def comment_event(body):
    return {
        "action": "created",
        "issue": {"number": 7, "pull_request": {"url": "https://api.github.com/repos/o/r/pulls/7"}},
        "comment": {"body": body, "user": {"login": "commenter"}, "created_at": "2030-01-01T12:00:00Z"},
    }


@pytest.fixture
def step(project, tmp_path):
    need("jq")
    (tmp_path / "gh").write_text(GH)
    (tmp_path / "gh").chmod(0o755)

    def run(file, name, context, replies=None, code=0):
        document = load(file)
        jobs = document["jobs"].values() if "jobs" in document else [document["runs"]]
        (found,) = [one for job in jobs for one in job.get("steps", ()) if one.get("id") == name]

        def value(expression):
            node = context
            for key in expression[1].split("."):
                node = node.get(key, {})
            return str(node or "")

        env = {key: re.sub(r"\$\{\{ (.*?) \}\}", value, text) for key, text in found.get("env", {}).items()}
        env |= {"GITHUB_REPOSITORY": "o/r", "GITHUB_RUN_ID": "1", "GITHUB_SERVER_URL": "https://github.com"}
        env |= {
            "GITHUB_ACTIONS": "true",
            "RUNNER_TEMP": str(tmp_path),
            "PATH": f"{tmp_path}:{os.environ['PATH']}",
        }
        files = {
            "GITHUB_OUTPUT": tmp_path / "output",
            "GITHUB_STEP_SUMMARY": project / "summary",
            "log": tmp_path / "gh.log",
        }
        for path in files.values():
            path.write_text("")
        (tmp_path / "replies.json").write_text(json.dumps(replies or {}))
        done = project.run(
            "bash", "-e", "-c", found["run"], env=env | {k: str(p) for k, p in files.items()}, code=code
        )
        outputs = dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())
        return outputs, list(map(json.loads, files["log"].read_text().splitlines())), done.out

    return run


def test_no_job_both_writes_and_checks_out_and_no_script_holds_an_expression():
    for file in (REPOSITORY / ".github/workflows").iterdir():
        workflow = load(f"workflows/{file.name}")
        assert "secrets" not in file.read_text()
        for job in workflow["jobs"].values():
            if "write" in job.get("permissions", workflow["permissions"]).values():
                assert "uses" not in job and not any("uses" in step for step in job["steps"])
            assert not any("${{" in step.get("run", "") for step in job.get("steps", ()))
    jobs = load("workflows/bot.yml")["jobs"]
    assert all("needs" in job for name, job in jobs.items() if name != "authorize")


@pytest.mark.parametrize(
    ("permission", "head_repo", "pushed", "allowed"),
    [
        ("write", 1, "13:00", True),
        ("admin", 2, "11:00", True),
        ("read", 1, "11:00", False),
        (None, 1, "11:00", False),
        ("write", 2, "12:01", False),
    ],
)
def test_only_people_with_write_access_start_what_they_saw(step, permission, head_repo, pushed, allowed):
    head = {"sha": "abc", "repo": {"id": head_repo, "pushed_at": f"2030-01-01T{pushed}:00Z"}}
    replies = {
        "repos/o/r/collaborators/commenter/permission": {"permission": permission},
        "repos/o/r/pulls/7": {"head": head, "base": {"repo": {"id": 1}}},
    }
    context = {"github": {"event": comment_event("/bot run")}}
    outputs, _, _ = step("workflows/bot.yml", "authorize", context, replies, code=int(not allowed))
    assert outputs == ({"sha": "abc"} if allowed else {})


def reply(step, outputs, result):
    needs = {
        "authorize": {"outputs": {"sha": "abc"}},
        "plan": {"outputs": outputs},
        "shards": {"result": result},
    }
    return step("workflows/bot.yml", "reply", {"github": {"event": comment_event("")}, "needs": needs})[1]


@pytest.mark.parametrize(
    ("body", "partial"), [("/bot run", False), ("/bot run --stage-list H100-PyTorch-1\r\nthanks", True)]
)
def test_a_comment_runs_its_stages_and_only_a_full_run_is_a_check(project, step, body, partial):
    project.copy_example("gpu-ci")
    outputs, _, _ = step("workflows/bot.yml", "plan", {"github": {"event": comment_event(body)}})
    jobs = json.loads(outputs["matrix"])["include"]
    assert len(jobs) == (1 if partial else 3)
    assert (
        "1 passed" in step("actions/shard/action.yml", "run", {"inputs": {"command": jobs[0]["command"]}})[2]
    )
    calls = reply(step, outputs, "success")
    assert "`H100-PyTorch-1`" in calls[0][-1]
    assert ["state=success" in call for call in calls[1:]] == ([] if partial else [True])


def test_a_hostile_comment_stays_text(project, step):
    project.copy_example("gpu-ci")
    body = "/bot run --stage-list '$(touch hacked)`touch hacked`@all'\nmatrix={}\n\"; touch hacked; \""
    outputs, _, _ = step("workflows/bot.yml", "plan", {"github": {"event": comment_event(body)}}, code=1)
    assert outputs.keys() == {"reply"}
    (call,) = reply(step, outputs, "skipped")
    assert "\n    shardctl: error: unknown stage '$(touch hacked)" in call[-1]
    assert not (project / "hacked").exists()


def test_kill_cancels_only_this_pull_requests_other_runs(step):
    runs = [(1, "#7", "in_progress"), (2, "#7", "queued"), (3, "#7", "completed"), (4, "#70", "in_progress")]
    listing = [
        {"id": number, "display_title": f"bot for {title}", "status": status}
        for number, title, status in runs
    ]
    replies = {"repos/o/r/actions/workflows/bot.yml/runs?per_page=100": {"workflow_runs": listing}}
    calls = step("workflows/bot.yml", "kill", {"github": {"event": comment_event("/bot kill")}}, replies)[1]
    assert calls[1:] == [["api", "-X", "POST", "repos/o/r/actions/runs/2/cancel"]]


def test_the_test_workflow_ends_with_proof(project, step):
    project.write("shardctl.yaml", "stages: [{name: Linux, splits: 2}]")
    project.write("durations/tests.json", {})
    project.tests("test_a.py", "test_a", "test_b")
    first, _ = json.loads(step("workflows/tests.yml", "plan", {})[0]["matrix"])["include"]
    step("actions/shard/action.yml", "run", {"inputs": {"command": first["command"]}})
    needs = {"needs": {"shards": {"result": "success"}}}
    assert "missing shard: Linux-2" in step("workflows/tests.yml", "verify", needs, code=1)[2]
    step("actions/shard/action.yml", "run", {"inputs": {"stage": "Linux-2", "record": "results"}})
    step("workflows/tests.yml", "verify", needs)
    assert "## PASSED: 2 passed" in project.read("summary")


def test_the_waivers_workflow_annotates_a_conflict(project, step):
    project.tests("t.py", "test_a")
    project.commit(waives="t.py::test_a SKIP (1)\n")
    project.branch("fix", "")
    project.git("update-ref", "refs/remotes/origin/main", project.commit(waives="t.py::test_a SKIP (2)\n"))
    project.git("switch", "-q", "--detach", "fix")
    event = {"github": {"event": {"pull_request": {"base": {"ref": "main"}}}}}
    assert (
        f"::error file={WAIVES}::conflict: removed-and-changed"
        in step("workflows/waivers.yml", "check", event, code=1)[2]
    )
