"""A suite on disk, as its developers would have it: a git checkout and a virtual environment."""

import hashlib
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from common import ENV, attempt, run, write

from real.suites import PYTEST

CHECKOUT = Path(__file__).resolve().parents[2]
PLUGIN_FOLDER = Path(__file__).resolve().with_name("plugin")
ONE_BLAS_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def _digest_of_shardctl():
    code = b"".join(path.read_bytes() for path in sorted(CHECKOUT.glob("shardctl/**/*.py")))
    return hashlib.sha256(code).hexdigest()[:12]


class Project:
    def __init__(self, suite, parent):
        self.suite = suite
        self.folder = parent.resolve() / suite.name
        self.source = self.folder / "source"
        self.venv = self.folder / "venv"
        self.measured = self.folder / "measured"
        self.measured_with_this_code = self.measured / _digest_of_shardctl()
        self.env = ENV | ONE_BLAS_THREAD
        self.env["PATH"] = f"{self.venv / 'bin'}{os.pathsep}{ENV['PATH']}"
        # The code that is measured is this checkout's, whichever one made the virtual environment.
        self.env["PYTHONPATH"] = f"{CHECKOUT}{os.pathsep}{PLUGIN_FOLDER}"
        self.env.pop("PYTEST_ADDOPTS", None)

    def run(self, *words, ok=(0,)):
        return run(*words, ok=ok, env=self.env, cwd=self.source)

    def attempt(self, *words):
        return attempt(*words, env=self.env, cwd=self.source)

    def ask(self, command, *words):
        """What a shardctl command prints as JSON."""
        return json.loads(self.run("shardctl", command, "--format=json", *words, ok=(0, 1)))

    def install(self):
        """Does nothing if the folder already holds the suite as the table describes it."""
        suite = self.suite
        wanted = repr([suite.version, suite.needs, suite.from_wheel, suite.patches, PYTEST])
        receipt = self.folder / "installed.txt"
        if not receipt.exists() or receipt.read_text() != wanted:
            print(f"installing {suite.name} {suite.version}", file=sys.stderr)
            shutil.rmtree(self.measured, ignore_errors=True)
            receipt.unlink(missing_ok=True)
            self._make_venv()
            self._make_checkout()
            write(receipt, wanted)
        (self.source / "shardctl.yaml").unlink(missing_ok=True)
        if suite.together:
            write(self.source / "shardctl.yaml", {"together": list(suite.together)})

    def _pip(self, *words):
        run(self.venv / "bin/python", "-m", "pip", *words, env=ENV | {"PYTHONPATH": ""})

    @property
    def _requirement(self):
        return f"{self.suite.name}=={self.suite.version}"

    def _make_venv(self):
        run(sys.executable, "-m", "venv", "--clear", self.venv)
        self._pip("install", CHECKOUT, self._requirement, *PYTEST, *self.suite.needs)

    def _make_checkout(self):
        shutil.rmtree(self.source, ignore_errors=True)
        self._fetch()
        for name, content in self.suite.patches.items():
            if content is None:
                (self.source / name).unlink()
            else:
                write(self.source / name, content)
        self.run("git", "init", "-q")
        write(self.source / ".git/info/exclude", "__pycache__\n")
        self.run("git", "add", "--all")
        self.run("git", "commit", "-q", "-m", self._requirement)
        # Some suites hold files that are invalid on purpose.
        self.run("python", "-m", "compileall", "-q", ".", ok=(0, 1))

    def _fetch(self):
        with tempfile.TemporaryDirectory() as temporary:
            download = ["download", "--no-deps", "--dest", temporary, self._requirement]
            if self.suite.from_wheel:
                self._pip(*download, "--only-binary", self.suite.name)
                (wheel,) = Path(temporary).iterdir()
                shutil.unpack_archive(wheel, self.source, "zip")
            else:
                self._pip(*download, "--no-binary", self.suite.name)
                (archive,) = Path(temporary).iterdir()
                shutil.unpack_archive(archive, temporary, filter="data")
                shutil.move(str(archive).removesuffix(".tar.gz"), self.source)
