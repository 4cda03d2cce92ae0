import pytest
from support import WAIVES

SOURCE = """
    import os, time, pytest

    @pytest.fixture(scope="module")
    def model(): time.sleep(0.3)

    @pytest.fixture
    def db(tmp_path): raise ConnectionError(f"{object()} cannot reach {tmp_path} in {time.time()}s")

    @pytest.mark.parametrize("n", range(117))
    def test_db(db, n): pass

    def test_ok(model): time.sleep(0.2)
    def test_bad(): time.sleep(0.1); raise ValueError(os.environ["EVIL"] + "\\x1b[0m\\x00\\ud800")
    def test_one(): assert 1 == 2
    def test_other(): assert 1 == 2
    def test_waived(): pass

    @pytest.mark.flaky(reruns=1)
    def test_flaky(tries=[]): time.sleep(0.1); tries.append(1); assert len(tries) > 1, "not yet"
"""


@pytest.fixture
def evil(monkeypatch):
    """A failure's message that must stay text in every format."""
    message = "</pre></script><script>document.title='hacked'</script> ]]> <!-- data --> ``` @everyone"
    monkeypatch.setenv("EVIL", message)
    return message


@pytest.fixture
def recorded(project, evil):
    """Two shards with a bit of everything. Their records are in `r`, and their JUnit XML in `xml`."""
    project.write("test_a.py", SOURCE)
    project.write(WAIVES, "test_a.py::test_waived SKIP (PROJ-1)\n")
    project.write(".test_durations", {"test_a.py::test_ok": 1})
    project("plan", "--splits", 2, "-o", "plan.json")
    for number, line in enumerate(project("command", "--plan", "plan.json", "--record", "r").lines):
        project.execute(line, f"--junitxml=xml/{number}.xml --tb=short", code=1)
    return project
