"""Each `unittest/` line of the list is a pytest run of its own. The conftest makes the cases."""

import os
import shlex
import subprocess
import sys
from pathlib import Path


def test_unittests_v2(entry, pytestconfig):
    command = [sys.executable, "-m", "pytest", *shlex.split(entry)]
    if waives := pytestconfig.getoption("--waives-file"):
        command.append(f"--waives-file={os.path.abspath(waives)}")
    if prefix := pytestconfig.getoption("--test-prefix"):
        command.append(f"--test-prefix={prefix}")
    if folder := pytestconfig.getoption("--output-dir"):
        command.append(f"--junit-xml={os.path.abspath(folder)}/{entry.replace('/', '-')}.xml")
    assert subprocess.call(command, cwd=Path(__file__).parents[1]) == 0
