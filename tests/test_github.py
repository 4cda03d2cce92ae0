"""Runs the workflows' shell steps as GitHub would, on event payloads, with a stand-in for `gh`."""

import json
import os
import re
from typing import NamedTuple

import pytest
import yaml
from support import REPOSITORY, WAIVES, need

BOT = "workflows/bot.yml"
WAIVERS = "workflows/waivers.yml"
SHARD_ACTION = "actions/shard/action.yml"

#: It logs its arguments, and answers `gh api PATH` with the reply that the test gave for that path.
#: A list stands for the pages of a reply, and a status of 409 for a refusal.
FAKE_GH = """#!/bin/bash
jq -nc '$ARGS.positional' --args -- "$@" >> "$RUNNER_TEMP/gh.log"
pages=$(jq -c --arg path "$2" '[.[$path] // {}] | flatten(1)[]' "$RUNNER_TEMP/replies.json")
if [ "$3" = --paginate ]; then echo "$pages"; else head -1 <<<"$pages"; fi
[ "$pages" != '{"status":"409"}' ]
"""
BASE_REPOSITORY_ID = 1
FORK_ID = 2


class StepResult(NamedTuple):
    #: What it wrote to GITHUB_OUTPUT.
    outputs: dict[str, str]
    #: The arguments of each call of `gh`.
    gh_calls: list[list[str]]
    stdout: str


def load(name):
    return yaml.safe_load((REPOSITORY / ".github" / name).read_text())


def find_step(file, step_id):
    """In a workflow, or in a composite action."""
    document = load(file)
    if "jobs" in document:
        steps = [step for job in document["jobs"].values() for step in job.get("steps", ())]
    else:
        steps = document["runs"]["steps"]
    (found,) = [step for step in steps if step.get("id") == step_id]
    return found


def expand(text, context):
    """Fill in each `${{ a.b.c }}`. As on GitHub, what the context lacks is empty."""

    def look_up(expression):
        value = context
        for key in expression[1].split("."):
            value = value.get(key, {})
        return str(value or "")

    return re.sub(r"\$\{\{ (.*?) \}\}", look_up, text)


def comment_context(body):
    """The context of a run that a comment on pull request 7 started, at noon."""
    event = {
        "action": "created",
        "issue": {"number": 7, "pull_request": {"url": "https://api.github.com/repos/o/r/pulls/7"}},
        "comment": {"body": body, "user": {"login": "commenter"}, "created_at": "2030-01-01T12:00:00Z"},
    }
    return {"github": {"event": event}}


@pytest.fixture
def run_step(project, tmp_path):
    """Runs one step in the project. `replies` has the answers of GitHub's API, by path."""
    need("jq")
    (tmp_path / "gh").write_text(FAKE_GH)
    (tmp_path / "gh").chmod(0o755)
    output_file = tmp_path / "output"
    gh_log = tmp_path / "gh.log"
    runner_env = {
        "GITHUB_ACTIONS": "true",
        "GITHUB_OUTPUT": str(output_file),
        "GITHUB_REPOSITORY": "o/r",
        "GITHUB_RUN_ID": "1",
        "GITHUB_SERVER_URL": "https://github.com",
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        "RUNNER_TEMP": str(tmp_path),
    }

    def run(file, step_id, context, replies=None, code=0):
        step = find_step(file, step_id)
        step_env = {name: expand(text, context) for name, text in step.get("env", {}).items()}
        for path in (output_file, gh_log):
            path.write_text("")
        (tmp_path / "replies.json").write_text(json.dumps(replies or {}))
        done = project.run("bash", "-e", "-c", step["run"], env=step_env | runner_env, code=code)
        return StepResult(
            outputs=dict(line.split("=", 1) for line in output_file.read_text().splitlines()),
            gh_calls=[json.loads(line) for line in gh_log.read_text().splitlines()],
            stdout=done.out,
        )

    return run


def run_reply_step(run_step, plan_outputs, shards_result):
    """The bot's last step. Its first call of `gh` posts a comment, whose text is the last argument."""
    needs = {
        "authorize": {"outputs": {"sha": "abc"}},
        "plan": {"outputs": plan_outputs},
        "shards": {"result": shards_result},
    }
    return run_step(BOT, "reply", comment_context("") | {"needs": needs})


def test_no_job_both_writes_and_checks_out_and_no_script_holds_an_expression():
    for file in (REPOSITORY / ".github/workflows").iterdir():
        workflow = load(f"workflows/{file.name}")
        assert file.name == "pipeline.yml" or "secrets" not in file.read_text()
        for job in workflow["jobs"].values():
            permissions = job.get("permissions", workflow["permissions"])
            if "write" in permissions.values():
                assert "uses" not in job
                assert not any("uses" in step for step in job["steps"])
            assert not any("${{" in step.get("run", "") for step in job.get("steps", ()))
    bot_jobs = load(BOT)["jobs"]
    assert all("needs" in job for name, job in bot_jobs.items() if name != "authorize")


@pytest.mark.parametrize(
    ("permission", "head_repository", "pushed", "allowed"),
    [
        pytest.param("write", BASE_REPOSITORY_ID, "13:00", True, id="own branch, pushed after the comment"),
        pytest.param("admin", FORK_ID, "11:00", True, id="fork, pushed before the comment"),
        pytest.param("read", BASE_REPOSITORY_ID, "11:00", False, id="reader"),
        pytest.param(None, BASE_REPOSITORY_ID, "11:00", False, id="stranger"),
        pytest.param("write", FORK_ID, "12:01", False, id="fork, pushed after the comment"),
    ],
)
def test_only_people_with_write_access_start_what_they_saw(
    run_step, permission, head_repository, pushed, allowed
):
    head = {"sha": "abc", "repo": {"id": head_repository, "pushed_at": f"2030-01-01T{pushed}:00Z"}}
    replies = {
        "repos/o/r/collaborators/commenter/permission": {"permission": permission},
        "repos/o/r/pulls/7": {"head": head, "base": {"repo": {"id": BASE_REPOSITORY_ID}}},
    }
    context = comment_context("/bot run")
    if allowed:
        assert run_step(BOT, "authorize", context, replies).outputs == {"sha": "abc"}
    else:
        assert run_step(BOT, "authorize", context, replies, code=1).outputs == {}


@pytest.mark.parametrize(
    ("body", "job_count", "check_count"),
    [
        pytest.param("/bot run", 3, 1, id="full run"),
        pytest.param("/bot run --stage-list H100-PyTorch-1\r\nthanks", 1, 0, id="partial run"),
    ],
)
def test_a_comment_runs_its_stages_and_only_a_full_run_is_a_check(
    project, run_step, body, job_count, check_count
):
    project.copy_example("gpu-ci")
    plan = run_step(BOT, "plan", comment_context(body))
    jobs = json.loads(plan.outputs["matrix"])["include"]
    assert len(jobs) == job_count

    shard = run_step(SHARD_ACTION, "run", {"inputs": {"command": jobs[0]["command"]}})
    assert "1 passed" in shard.stdout

    post_comment, *set_checks = run_reply_step(run_step, plan.outputs, "success").gh_calls
    assert "`H100-PyTorch-1`" in post_comment[-1]
    assert len(set_checks) == check_count
    assert all("state=success" in call for call in set_checks)


def test_a_hostile_comment_stays_text(project, run_step):
    project.copy_example("gpu-ci")
    body = "/bot run --stage-list '$(touch hacked)`touch hacked`@all'\nmatrix={}\n\"; touch hacked; \""
    plan = run_step(BOT, "plan", comment_context(body), code=1)
    assert plan.outputs.keys() == {"reply"}
    (post_comment,) = run_reply_step(run_step, plan.outputs, "skipped").gh_calls
    assert "\n    shardctl: error: unknown stage '$(touch hacked)" in post_comment[-1]
    assert not (project / "hacked").exists()


def listings(runs):
    """GitHub's replies to requests for the bot's runs of each status, in pages of 100."""
    replies = {}
    for status in ("requested", "pending", "waiting", "queued", "in_progress"):
        found = [run for run in runs if run["status"] == status]
        pages = [{"workflow_runs": found[start : start + 100]} for start in range(0, len(found) + 1, 100)]
        replies[f"repos/o/r/actions/workflows/bot.yml/runs?status={status}&per_page=100"] = pages
    return replies


def cancelled_runs(step):
    return [call[1].split("/")[-2] for call in step.gh_calls if "POST" in call]


def test_kill_cancels_only_this_pull_requests_other_runs_however_many_are_newer(run_step):
    this_run = {"id": 1, "display_title": "bot for #7", "status": "in_progress"}
    newer = [{"id": 1000 + n, "display_title": "bot for #70", "status": "in_progress"} for n in range(150)]
    queued = {"id": 2, "display_title": "bot for #7", "status": "queued"}
    running = {"id": 3, "display_title": "bot for #7", "status": "in_progress"}
    finished = {"id": 4, "display_title": "bot for #7", "status": "completed"}
    replies = listings([this_run, *newer, queued, running, finished])
    assert cancelled_runs(run_step(BOT, "kill", comment_context("/bot kill"), replies)) == ["2", "3"]


@pytest.mark.parametrize(("status_afterwards", "code"), [("completed", 0), ("in_progress", 1)])
def test_kill_goes_on_after_a_refusal_and_fails_if_that_run_goes_on(run_step, status_afterwards, code):
    replies = listings([{"id": n, "display_title": "bot for #7", "status": "queued"} for n in (2, 3)])
    replies["repos/o/r/actions/runs/2/cancel"] = {"status": "409"}
    replies["repos/o/r/actions/runs/2"] = {"status": status_afterwards}
    assert cancelled_runs(run_step(BOT, "kill", comment_context("/bot kill"), replies, code)) == ["2", "3"]


def test_the_action_selects_a_shard_by_its_stage(project, run_step):
    project.write("shardctl.yaml", "stages: [{name: Linux, splits: 2}]")
    project.tests("test_a.py", "test_a", "test_b")
    run_step(SHARD_ACTION, "run", {"inputs": {"stage": "Linux-2", "record": "results"}})
    assert "missing shard: Linux-1" in project("verify", "results", code=1).out


def test_the_waivers_workflow_annotates_a_conflict(project, run_step):
    project.tests("t.py", "test_a")
    project.commit(waives="t.py::test_a SKIP (1)\n")
    project.branch("fix", "")
    relink = project.commit(waives="t.py::test_a SKIP (2)\n")
    project.git("update-ref", "refs/remotes/origin/main", relink)
    project.git("switch", "-q", "--detach", "fix")
    context = {"github": {"event": {"pull_request": {"base": {"ref": "main"}}}}}
    check = run_step(WAIVERS, "check", context, code=1)
    assert f"::error file={WAIVES}::conflict: removed-and-changed" in check.stdout
