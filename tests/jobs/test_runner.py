"""What makes the runner stop early."""

import signal
import subprocess

import psutil
import pytest
from job_support import held_body, states, wait_for_held

#: Starts a process outside the test's session, and announces it as a held test announces itself.
START_A_DAEMON = (
    "import subprocess; daemon = subprocess.Popen(['sleep', '60'], start_new_session=True); "
    "open(f'up-{daemon.pid}', 'w').close()"
)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_fail_fast_cancels_the_rest(project):
    project.tests("test_a.py", "test_a", body="assert 0")
    project.tests("test_b.py", "test_b", "test_c", body="time.sleep(60)")
    done = project("run", "--splits", 3, "-j", 2, "-x", "--format", "json", code=1)
    assert done.json["states"] == {"shard-1": "failed", "shard-2": "cancelled", "shard-3": "cancelled"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_all_that_it_started_and_nothing_else(project, number):
    project.tests("test_a.py", "test_a", "test_b", body=f"{START_A_DAEMON}\n    {held_body()}")
    with (
        subprocess.Popen(["sleep", "60"]) as bystander,
        project.background("run", "--splits", 2, "-j", 2) as runner,
    ):
        tests_and_daemons = wait_for_held(project, at_least=4)
        runner.send_signal(number)
        assert runner.wait() == 128 + number
        assert all(is_gone(pid) for pid in tests_and_daemons)
        assert bystander.poll() is None
        bystander.kill()
    assert set(states(project).values()) == {"cancelled"}
