"""No value of a secret in anything that shardctl writes or prints."""

import base64
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import verified

from shardctl.masking import Secrets

VALUE = "tok-9f8e7d6c5b4a"
IN_AN_ID = """
    import os, pytest
    @pytest.mark.parametrize("token", ["public", os.environ["TOK"], os.environ["OTHER"], "zzz"])
    def test_a(token): assert token != os.environ["TOK"], token
"""


@pytest.fixture
def secret(project, monkeypatch):
    project.write("shardctl.yaml", "pytest: {secrets: [TOK, OTHER]}\nstages: [{name: A, splits: 2}]")
    monkeypatch.setenv("TOK", VALUE)
    monkeypatch.setenv("OTHER", "an0ther-secret")
    return project


def leaks(project, *outputs, value=VALUE):
    """The project's files, and the outputs, that hold the value."""
    files = [path for path in project.root.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    in_files = [path.name for path in files if value in path.read_text(errors="replace")]
    return in_files + [output for output in outputs if value in str(output)]


def test_in_a_collection_error(secret):
    secret.write("test_a.py", "import os\nraise OSError(os.environ['TOK'])")
    errors = [secret.refused(*command.split()) for command in ("run --splits 1", "collect", "stages list")]
    secret.pytest("--shardctl-record=r", code=2)
    assert all("OSError: ***" in error for error in errors)
    assert leaks(secret, *errors) == []


def test_in_a_parameter_id(secret):
    secret.write("test_a.py", IN_AN_ID)
    commands = [
        "collect -o all.txt",
        "plan --splits 2 -o plan.json --format json",
        "select --splits 1 --group 1 --format json",
        "run --plan plan.json",
        *(f"report .shardctl/latest --format {style}" for style in ("text", "markdown", "html", "json")),
        "status",
        "durations update .shardctl/latest",
        "which test_a",
        f"waive 1 test_a.py::test_a[{VALUE}]",
        "run --splits 2 --test-list all.txt",
    ]
    outputs = {command: secret(*command.split(), code=(0, 1)) for command in commands}
    assert "failed: test_a.py::test_a[***] " in outputs["run --plan plan.json"].out
    after_the_waiver = outputs["run --splits 2 --test-list all.txt"]
    assert after_the_waiver.out.endswith("PASSED: 3 passed, 1 skipped in 2 shards\n")
    assert leaks(secret, *outputs.values()) == []
    assert leaks(secret, *outputs.values(), value="an0ther-secret") == []


@pytest.mark.parametrize("durations", [{}, {f"test_a.py::test_a[{VALUE}]": 9, "test_a.py::test_a[zzz]": 1}])
@pytest.mark.parametrize("listed", [[], ["--test-list", "all.txt"]])
def test_masked_ids_leave_the_shards_as_pytest_split_makes_them(secret, durations, listed):
    secret.write("test_a.py", IN_AN_ID)
    secret.write(".test_durations", durations)
    secret("collect", "-o", "all.txt")
    real = secret.collected("--splits=2", "--group=1", "--splitting-algorithm=least_duration")
    expected = [test.replace(VALUE, "***").replace("an0ther-secret", "***2") for test in real]
    assert secret("select", "--splits", 2, "--group", 1, *listed).lines == expected


@pytest.mark.parametrize("value", ['{\n  "key": "k-1234567890",\n  "n": 1\n}', "passed", "0", '"'])
def test_a_value_that_looks_like_the_records_own_text(secret, monkeypatch, value):
    monkeypatch.setenv("TOK", value)
    source = """
        import os, time, pytest
        @pytest.fixture(scope="module")
        def model(): time.sleep(0.02)
        def test_a(model, capfd):
            with capfd.disabled(): print(os.environ["TOK"])
    """
    secret.write("test_a.py", source)
    secret("run", "--splits", 1)
    assert verified(secret, ".shardctl/latest", code=0)["tests"] == 1
    assert leaks(secret, value="k-1234567890") == []


def test_in_junit_that_shardctl_reads(secret):
    secret.write("test_a.py", IN_AN_ID)
    secret.pytest("--junitxml=../j.xml", code=1)
    reported = secret("report", "../j.xml")
    waived = secret("waive", 1, "--junit", "../j.xml")
    assert "test_a[***] SKIP" in waived.out
    assert leaks(secret, reported, waived) == []


@pytest.mark.parametrize(
    "command", ["command --splits 1", "plan --splits 1 -o plan.json", "collect", "run --splits 1"]
)
def test_a_command_or_plan_never_holds_one(secret, command):
    secret.tests("test_a.py", "test_a")
    error = secret.refused(*command.split(), "--", f"--junit-prefix={VALUE}")
    assert "value of a secret" in error
    assert leaks(secret, error) == []


@given(st.text(st.characters(exclude_characters="*\0", exclude_categories=["Cs"]), max_size=30))
def test_every_spelling_is_hidden(end):
    value = f"s3cr3t-{end}-value"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOK", value)
        secrets = Secrets(["TOK"])
    spellings = [
        value,
        repr(value),
        json.dumps(value),
        quote(value),
        quote_plus(value),
        repr(value.encode()),
        f"{value[:6]}...{value[-5:]}",
    ]
    assert not any("s3cr" in secrets.hide(f"before {text} after") for text in spellings)
    assert secrets.hide(base64.b64encode(value.encode()).decode()) == "***"


def test_the_lines_and_numbers_inside_a_json_value(monkeypatch):
    monkeypatch.setenv(
        "KEY", json.dumps({"key": "BEGIN\nMIIEvQIBADANBg\nEND\n", "more": [{"pin": 918273645511}]})
    )
    assert Secrets(["KEY"]).hide("+ MIIEvQIBADANBg, 918273645511") == "+ ***, ***"


def test_a_shard_masks_its_junit_file_for_readers_who_lack_the_value(secret, monkeypatch):
    secret.write("test_a.py", IN_AN_ID)
    secret.execute(secret("command", "--splits", 1).out, "--junitxml=j.xml", code=1)
    monkeypatch.delenv("TOK")
    assert secret("waive", 1, "--junit", "j.xml").out == "+ test_a.py::test_a[***] SKIP (1)\n"
    assert leaks(secret) == []
