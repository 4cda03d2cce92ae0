"""Real bash is the oracle for writing a launch script's line, and for reading one."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shardctl.commands.command import Command
from shardctl.commands.read import read_command
from shardctl.commands.script import find_command

awkward_words = st.text(st.sampled_from("a \t\n\r'\"\\$`!*?;&|<>(){}#~=\xe9\u2028"), max_size=8)


@settings(max_examples=100)
@given(st.lists(awkward_words, max_size=5), awkward_words)
def test_any_word_survives_bash_and_is_read_back(args, value):
    export = Command(name="shard-1", group=1, env={"V": value}, argv=("pytest", *args), tests=1).export
    script = f'pytest() {{ printf "%s\\0" "$V" "$@"; }}\n{export}\neval "$pytestCommand"'
    assert "\n" not in export
    assert subprocess.check_output(["bash", "-c", script]).decode().split("\0")[:-1] == [value, *args]
    parsed = read_command(find_command(f"#!/bin/bash\n{export}\nexport other=1\n", "script"))
    assert parsed.env == {"V": value}
    assert parsed.args == args


@pytest.mark.parametrize(
    "lines",
    [
        'export V="-k a"\nexport V="$V -q" # V=no',
        "export A=1 V='-k a'",
        'V="-k a"\nexport V',
        'unset V\nexport V+="-k a"',
        'set -e; declare -x V="${V:-} -k\n a"',
        "# see C:\\ci\\\nexport V=-q",
        "V=-q",
    ],
)
def test_a_scripts_exports_are_read_as_bash_reads_them(project, lines):
    script = f'{lines}\nexport pytestCommand="pytest"\n'.replace("V", "PYTEST_ADDOPTS")
    read = read_command(find_command(script, "s")).env.get("PYTEST_ADDOPTS", "")
    real = project.bash(f"unset PYTEST_ADDOPTS\n{script}printenv PYTEST_ADDOPTS", code=None)
    assert read == real.out.removesuffix("\n")
