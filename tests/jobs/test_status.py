import errno
import fcntl
import os

from job_support import held_body, let_go, shards, states, wait_for_held


def test_status_and_cancel_from_another_terminal(project):
    project.tests("test_a.py", "test_a", "test_b", "test_c", body=held_body())
    with project.background("run", "--splits", 3, "-j", 1) as runner:
        wait_for_held(project, at_least=1)
        first, second, third = shards(project).values()
        assert (first["state"], first["position"]) == ("running", None)
        assert (second["state"], second["position"]) == ("waiting", 1)
        assert (third["state"], third["position"]) == ("waiting", 2)
        assert third["reason"] == "--jobs is 1"
        assert "still running" in project.refused("run", "--rerun")

        by_name, by_group = "shard-2", 1
        project("cancel", by_name, by_group)
        let_go(project)
        assert runner.wait() == 1
    assert states(project) == {"shard-1": "cancelled", "shard-2": "cancelled", "shard-3": "passed"}
    assert len(wait_for_held(project, at_least=2)) == 2, "the shard that was cancelled while it waited ran"


def test_status_where_a_lock_needs_the_matching_access_as_on_nfs(project, monkeypatch):
    real_flock = fcntl.flock

    def nfs_flock(file, operation):
        access = fcntl.fcntl(file, fcntl.F_GETFL) & os.O_ACCMODE
        if access == (os.O_WRONLY if operation & fcntl.LOCK_SH else os.O_RDONLY):
            raise OSError(errno.EBADF, os.strerror(errno.EBADF))
        real_flock(file, operation)

    monkeypatch.setattr(fcntl, "flock", nfs_flock)
    project.tests("test_a.py", "test_a", "test_b", body=held_body())
    with project.background("run", "--splits", 2, "-j", 1) as runner:
        wait_for_held(project, at_least=1)
        assert states(project) == {"shard-1": "running", "shard-2": "waiting"}
        let_go(project)
        assert runner.wait() == 0
    assert project("run", "--splits", 1).out.endswith("PASSED: 2 passed in 1 shard\n")


def test_a_file_system_without_locks_is_named_as_the_cause(project, monkeypatch):
    def no_flock(_file, _operation):
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))

    monkeypatch.setattr(fcntl, "flock", no_flock)
    project.tests("test_a.py", "test_a")
    assert "Use a file system with locks" in project.refused("run", "--splits", 1)


def test_a_record_whose_end_reads_as_nul_bytes_does_not_stop_status(project):
    project.tests("test_a.py", "test_a", body=held_body())
    with project.background("run", "--splits", 1):
        wait_for_held(project, at_least=1)
        (record,) = (project / ".shardctl/runs").rglob("*.jsonl")
        os.truncate(record, record.stat().st_size + 100)
        assert states(project) == {"shard-1": "running"}
