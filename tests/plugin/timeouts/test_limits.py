"""Time limits, with pytest-timeout and without it."""

import pytest
from failures import failed_as
from support import ran, verified, without_plugins

WITHOUT = ("-p", "no:timeout")
BOTH_WAYS = pytest.mark.parametrize("timer", [WITHOUT, ()], ids=["own timer", "pytest-timeout"])
HANG = "time.sleep(600)"


@BOTH_WAYS
def test_a_listed_limit_comes_before_the_stages_and_both_give_time_outs(project, timer):
    project.write(
        "test_a.py",
        """
        import re, time, pytest
        @pytest.fixture
        def stuck(): time.sleep(600)
        def test_sleeps(): time.sleep(600)
        def test_holds_the_lock(): re.match("(a+)+$", "a" * 99 + "b")
        def test_set_up(stuck): pass
        def test_listed(): time.sleep(0.6)
        """,
    )
    project.write("l.txt", "test_a.py::test_listed TIMEOUT (5)\ntest_a.py")
    options = ("--shardctl-test-list=l.txt", "--shardctl-timeout=0.3", "--strict-markers", "--junitxml=j.xml")
    done = project.pytest(*timer, *options, "--shardctl-record=r", code=1)
    assert ("from shardctl" in done.out) == (timer == WITHOUT)
    assert ("from pytest-timeout" in done.out) != (timer == WITHOUT)
    expected = dict.fromkeys(["test_sleeps", "test_holds_the_lock", "test_set_up"], "timeout")
    assert failed_as(project) == failed_as(project, "j.xml") == expected


def test_pytest_timeouts_marker_comes_before_the_stages_limit_and_its_option_after(project):
    project.write(
        "test_a.py",
        """
        import time, pytest
        @pytest.mark.timeout(600)
        def test_marked(): time.sleep(0.6)
        @pytest.mark.timeout(600)
        def test_marked_and_listed(): time.sleep(600)
        @pytest.mark.timeout(method="signal")
        def test_marked_without_a_limit(): time.sleep(600)
        def test_plain(): time.sleep(600)
        """,
    )
    project.write("l.txt", "test_a.py::test_marked_and_listed TIMEOUT (0.005)\ntest_a.py")
    options = ("--shardctl-test-list=l.txt", "--shardctl-timeout=0.3", "--timeout=600", "--shardctl-record=r")
    project.pytest(*options, code=1)
    assert failed_as(project).keys() == {
        "test_marked_and_listed",
        "test_marked_without_a_limit",
        "test_plain",
    }


def test_a_conftest_may_have_its_own_option_and_its_own_alarm(project):
    project.write(
        "conftest.py",
        """
        import signal, pytest
        def pytest_addoption(parser): parser.addoption("--timeout", type=int)
        @pytest.fixture(autouse=True)
        def alarm(request):
            before = signal.signal(signal.SIGALRM, lambda *args: pytest.fail("the conftest's alarm"))
            signal.alarm(request.config.getoption("--timeout"))
            yield
            signal.alarm(0)
            signal.signal(signal.SIGALRM, before)
        """,
    )
    project.tests("test_a.py", "test_listed", "test_other", body=HANG)
    project.write("l.txt", "test_a.py::test_listed TIMEOUT (0.003)\ntest_a.py::test_other TIMEOUT (5)")
    project.pytest(*WITHOUT, "--timeout=2", "--shardctl-test-list=l.txt", "--shardctl-record=r", code=1)
    assert failed_as(project) == {"test_listed": "timeout", "test_other": "failed"}


@BOTH_WAYS
@pytest.mark.parametrize(
    ("plugin", "option"),
    [("rerunfailures", "--reruns=2"), ("pytest-retry", "--retries=2")],
)
def test_each_try_has_the_whole_limit(project, timer, plugin, option):
    body = f"open('tries', 'a').write('x')\n    if len(open('tries').read()) < 3: {HANG}"
    project.tests("test_a.py", "test_a", body=body)
    env = {"PYTEST_ADDOPTS": without_plugins(plugin)}
    project.pytest(*timer, option, "--shardctl-timeout=0.5", "--shardctl-record=r", env=env)
    assert len(verified(project, "r", code=0)["flaky"]) == 1


def test_a_late_signal_of_an_earlier_limit_fails_no_test(project):
    project.tests("test_a.py", "test_a", body="import signal; signal.raise_signal(signal.SIGVTALRM)")
    assert "1 passed" in project.pytest(*WITHOUT, "--shardctl-timeout=60").out


def test_limits_hold_in_workers_and_the_test_sees_no_thread(project):
    project.tests("test_a.py", "test_hangs", body=HANG)
    project.tests("test_b.py", "test_alone", body="import threading; assert threading.active_count() == 1")
    done = project.pytest(*WITHOUT, "-v", "-n1", "--shardctl-timeout=0.5", "--shardctl-record=r", code=1)
    assert "1 failed, 1 passed" in done.out
    assert failed_as(project) == {"test_hangs": "timeout"}


def test_a_debugger_stops_the_timers(project):
    project.tests("test_a.py", "test_a", body="breakpoint(); time.sleep(3)")
    done = project.pytest(*WITHOUT, "-v", "--shardctl-timeout=2", stdin="continue\n")
    assert "1 passed" in done.out


def test_a_teardown_that_hangs_after_a_time_out_is_cut_short_too(project):
    project.write(
        "test_a.py",
        """
        import time, pytest
        @pytest.fixture
        def server():
            yield
            time.sleep(600)
        def test_hangs(server): time.sleep(600)
        def test_next(): pass
        """,
    )
    done = project.pytest(*WITHOUT, "-v", "--shardctl-timeout=0.3", code=1)
    assert ran(done.out)["test_a.py::test_next"] == "PASSED"


@pytest.mark.parametrize("seconds", ["0", "-1", "nan", "inf", "soon"])
def test_a_limit_must_be_a_number_above_zero(project, seconds):
    assert "above zero" in project.pytest(f"--shardctl-timeout={seconds}", code=4).err


@pytest.mark.parametrize("timer", [WITHOUT, (), ("-o", "timeout_func_only=true")])
def test_a_test_that_outlasts_its_limit_is_a_time_out_whatever_it_does_with_the_signal(project, timer):
    project.write(
        "test_a.py",
        """
        import signal, time, pytest
        def swallow():
            try: time.sleep(600)
            except BaseException: pass
        def test_swallows(): swallow()
        def test_then_skips(): swallow(); pytest.skip()
        def test_then_fails(): swallow(); assert 0
        def test_ignores(): signal.signal(signal.SIGALRM, signal.SIG_IGN); time.sleep(0.6)
        def test_next(): pass
        """,
    )
    done = project.pytest(*timer, "--shardctl-timeout=0.3", "--shardctl-record=r", code=1)
    assert "4 failed, 1 passed in" in done.out
    assert set(failed_as(project).values()) == {"timeout"}


def test_pytest_timeouts_own_limit_may_be_swallowed_as_without_shardctl(project):
    body = "try: time.sleep(600)\n    except BaseException: time.sleep(0.1)"
    project.write("test_a.py", f"import time, pytest\n@pytest.mark.timeout(0.2)\ndef test_a():\n    {body}")
    project.pytest("--shardctl-timeout=600")
