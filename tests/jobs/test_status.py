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
