from job_support import held_body, let_go

from shardctl.cli import output


def test_a_line_now_and_then_counts_what_is_done(project, monkeypatch):
    project.tests("test_a.py", "test_a")
    project.tests("test_b.py", "test_b", body=held_body())
    halfway = "1 of 2 tests, 1 of 2 shards done"
    notes = []

    def let_go_when_halfway(*messages):
        notes.extend(messages)
        if halfway in messages:
            let_go(project)

    monkeypatch.setattr("shardctl.cli.run._INTERVAL_IN_A_LOG", 0)
    monkeypatch.setattr(output, "note", let_go_when_halfway)
    project("run", "--splits", 2, "-j", 1, "--timeout", "60s")
    assert notes.index("0 of 2 tests, 0 of 2 shards done") < notes.index(halfway)
