"""The tags that a waiver may name."""

import pytest
from support import WAIVES

STAGES = """
    stages:
      - {name: GB200-Unit, splits: 2}
      - {name: H100-Unit, args: [--shardctl-platform, sm90], env: {SHARDCTL_PLATFORM: "pcie,x86"}}
"""


@pytest.mark.parametrize("args", [("t.py", "--platform", "B200"), ("full:B200/t.py",)])
def test_a_tag_that_no_stage_has_is_refused_and_found(suite, args):
    suite.write("shardctl.yaml", STAGES)
    assert "unknown platform 'B200'. Nearest: GB200" in suite.refused("waive", 1, *args)

    suite.write(WAIVES, "full:B200/t.py SKIP (1)\n")
    assert "unknown platform 'B200'. Nearest: GB200" in suite("waivers", "check", code=1).out
    assert suite("unwaive", 1, *args).lines[0] == "- full:B200/t.py SKIP (1)"


def test_without_a_near_tag_some_are_listed(suite):
    suite.write("shardctl.yaml", STAGES)
    assert "H100" in suite.refused("waive", 1, "t.py", "--platform", "windows")


def test_every_tag_that_a_stage_gives_is_allowed(suite):
    suite.write("shardctl.yaml", STAGES)
    tags = ["GB200", "GB200-Unit", "GB200-Unit-2", "sm90", "x86"]
    assert len(suite("waive", 1, *(f"full:{tag}/t.py" for tag in tags)).lines) == len(tags)
    suite("waivers", "check")
