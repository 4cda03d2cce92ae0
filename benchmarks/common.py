"""What the benchmarks share: a scratch project, timing side by side, and one way to print a ratio."""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

# Both sides run with cached bytecode, as they do once installed.
ENV = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
ENV |= {"PATH": f"{sysconfig.get_path('scripts')}{os.pathsep}{ENV['PATH']}", "PYTHONHASHSEED": "0"}
for role in ("AUTHOR", "COMMITTER"):
    ENV |= {f"GIT_{role}_NAME": "Benchmark", f"GIT_{role}_EMAIL": "benchmark@example.com"}


@contextmanager
def scratch():
    before = os.getcwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            run("git", "init", "-q", "-b", "main")
            yield Path(folder)
        finally:
            os.chdir(before)


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")


def attempt(*words, stdin="", env=ENV, cwd=None):
    words = list(map(str, words))
    return subprocess.run(words, env=env, cwd=cwd, input=stdin, capture_output=True, encoding="utf-8")


def run(*words, ok=(0,), **how):
    """The command's output. An exit status that is not ok ends the benchmark."""
    done = attempt(*words, **how)
    if done.returncode not in ok:
        sys.exit(f"{words[:8]} exited {done.returncode}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def timed(task):
    began = time.perf_counter()
    task() if callable(task) else run(*task, ok=(0, 1))
    return time.perf_counter() - began


def best(*tasks, rounds=5):
    """The least time of each command or function, over rounds that take them in turn."""
    return [
        min(times) for times in zip(*([timed(task) for task in tasks] for _ in range(rounds)), strict=True)
    ]


def show(what, one, other, at_most=None, at_least=None):
    ratio = one / other
    line = f"{what}: {one:.3f} s / {other:.3f} s = {ratio:.2f}"
    if at_most or at_least:
        met = ratio <= at_most if at_most else ratio >= at_least
        line += f"  (target {f'<= {at_most}' if at_most else f'>= {at_least}'}: {'met' if met else 'MISSED'})"
    print(line, flush=True)


def suite_of(files, functions, cases=1):
    """Trivial tests. Returns their ids."""
    body = "".join(f"@cases\ndef test_{n}(x): pass\n" for n in range(functions))
    for file in range(files):
        write(
            f"tests/test_f{file}.py",
            f"import pytest\ncases = pytest.mark.parametrize('x', range({cases}))\n{body}",
        )
    return [
        f"tests/test_f{f}.py::test_{n}[{c}]"
        for f in range(files)
        for n in range(functions)
        for c in range(cases)
    ]
