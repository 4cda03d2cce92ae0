"""A scratch project, in which tests use shardctl, pytest, git and bash as a user would."""

import contextlib
import importlib.util
import io
import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
from pathlib import Path
from typing import NamedTuple

import pytest
from click.testing import CliRunner

from shardctl.cli import main

REPOSITORY = Path(__file__).parents[1]
WAIVES = "waivers/waives.txt"
MODEL_CASES = int(os.environ.get("SHARDCTL_MODEL_CASES", "2000"))


class Done(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def lines(self):
        return self.out.split("\n")[:-1]

    @property
    def json(self):
        return json.loads(self.out)


def need(*programs):
    """Skip without these programs, except in CI, which installs them."""
    if missing := [program for program in programs if not shutil.which(program)]:
        assert not os.environ.get("SHARDCTL_TEST_EVERYTHING"), f"CI lacks {missing}"
        pytest.skip(f"needs {', '.join(missing)}, which .ci/run installs")


def need_plugin(module):
    if importlib.util.find_spec(module) is None:
        pytest.skip(f"needs {module}, which `pip install '.[plugins]'` and .ci/run install")


def without_plugins(*wanted):
    """PYTEST_ADDOPTS for a test's own pytest. These plugins slow every start, shuffle, or share a marker."""
    unwanted = {"hypothesispytest", "cacheprovider", "pytest_cov", "flaky", "pytest-retry"}
    unwanted |= {"asyncio", "depends", "django", "pytest_order", "randomly"}
    if {"flaky", "pytest-retry"} & set(wanted):
        unwanted.add("rerunfailures")
    return " ".join(f"-p no:{name}" for name in sorted(unwanted - set(wanted)))


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


class Scratch:
    """A project's folder. Whatever runs in it must exit with `code`: one status, several, or None."""

    def __init__(self, root):
        self.root = root

    def __truediv__(self, name):
        return self.root / name

    def write(self, name, content):
        """Bytes as they are, a dict or a list as JSON, and text without its indent."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict | list):
            content = json.dumps(content)
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode()
        path.write_bytes(content)
        return path

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def tests(self, name, *functions, body="pass"):
        """Write a file with these test functions."""
        self.write(name, "import os, time\n" + "".join(f"def {f}():\n    {body}\n" for f in functions))

    def __call__(self, *args, code=0, stdin=None, cwd="."):
        """Run shardctl in this process."""
        before = os.getcwd()
        os.chdir(self.root / cwd)
        try:
            result = CliRunner().invoke(main, list(map(str, args)), input=stdin, catch_exceptions=False)
        finally:
            os.chdir(before)
        return _checked(Done(result.exit_code, result.stdout_bytes.decode(), result.stderr), code)

    def refused(self, *args, **options):
        """The error message of a command that must exit 2 and print no result."""
        done = self(*args, code=2, **options)
        assert done.out == ""
        return done.err

    def run(self, *words, code=0, cwd=".", env=None, stdin=""):
        done = subprocess.run(
            list(map(str, words)),
            cwd=self.root / cwd,
            env=os.environ | (env or {}),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
        )
        return _checked(Done(done.returncode, done.stdout, done.stderr), code)

    def bash(self, script, **options):
        return self.run("bash", "-c", script, **options)

    def pytest(self, *args, **options):
        return self.run(sys.executable, "-m", "pytest", *args, **options)

    def collected(self, *args, **options):
        """The oracle: what real pytest selects."""
        done = self.pytest("--collect-only", "-q", *args, code=(0, 5), env={"PYTHONHASHSEED": "0"}, **options)
        return [line for line in done.lines if "::" in line]

    def execute(self, export, more="", **options):
        """Run an emitted line as a launch script does. `more` goes after the word pytest."""
        return self.bash(
            f'{export.replace(" pytest ", f" pytest {more} ", 1)}\neval "$pytestCommand"', **options
        )

    @contextlib.contextmanager
    def background(self, *args):
        with (
            open(self.root / f"background-{time.monotonic_ns()}.log", "w") as log,
            subprocess.Popen(["shardctl", *map(str, args)], cwd=self.root, stdout=log, stderr=log) as process,
        ):
            try:
                yield process
            finally:
                process.terminate()

    def git(self, *args, **options):
        return self.run("git", *args, **options)

    def commit(self, message="change", **files):
        if "waives" in files:
            self.write(WAIVES, files["waives"])
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD").out.strip()

    def branch(self, name, waives=None, start="main"):
        """Make a branch with one commit, and go back to main."""
        self.git("switch", "-qc", name, start)
        tip = self.commit(f"work on {name}", **({} if waives is None else {"waives": waives}))
        self.git("switch", "-q", "main")
        return tip

    def copy_example(self, name):
        ignore = shutil.ignore_patterns(".shardctl", "__pycache__", ".pytest_cache")
        shutil.copytree(REPOSITORY / "examples" / name, self.root, dirs_exist_ok=True, ignore=ignore)


def _checked(done, code):
    allowed = (code,) if isinstance(code, int) else code
    assert allowed is None or done.code in allowed, done.out + done.err
    return done


def verified(project, *args, code=1):
    """What `verify` says as JSON. By default it must be red."""
    return project("verify", *args, "--format", "json", code=code).json


def ran(output):
    """The outcome of each test in the output of `pytest -v`."""
    found = {}
    for line in io.StringIO(output):
        for outcome in ("PASSED", "FAILED", "SKIPPED", "XFAIL", "XPASS", "ERROR"):
            test, separator, _ = line.partition(f" {outcome}")
            if separator and "::" in test and not line.startswith("["):
                found[test] = outcome
    return found
