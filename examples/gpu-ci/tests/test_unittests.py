"""Each `unittest/` entry of a test-db is a pytest run of its own."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("entry", ['unittest/api -k "load"'])
def test_unittests_v2(entry):
    command = [sys.executable, "-m", "pytest", *shlex.split(entry)]
    assert subprocess.call(command, cwd=Path(__file__).parents[1]) == 0
