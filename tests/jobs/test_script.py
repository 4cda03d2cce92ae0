from job_support import stored_texts


def test_secrets_reach_no_file(project, monkeypatch):
    project.write("shardctl.yaml", "pytest: {secrets: [API_KEY]}")
    project.tests("test_a.py", "test_a", body="key = os.environ['API_KEY']; print(key); assert key == ''")
    assert "API_KEY are not set" in project.refused("run", "--splits", 1)

    monkeypatch.setenv("API_KEY", "s3cr*t[value" + "x" * 60)  # so long that pytest shortens it
    assert "***" in project("run", "--splits", 1, code=1).out
    assert "1 failed" in project.read(".shardctl/latest/shards/shard-1/1.log")
    assert not any("s3cr" in text for text in stored_texts(project).values())
