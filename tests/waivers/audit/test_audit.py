"""The audit as a whole: what it lists, and what `--prune` does to the file."""

import pytest
from auditing import reasons_to_go
from support import WAIVES


def test_only_what_passed_everywhere_or_is_gone_is_pruned(project):
    project.write("shardctl.yaml", "platforms: {A: , B: }")
    project.tests("test_t.py", "test_fixed", "test_late")
    project.tests("test_b.py", "test_bad_on_b", body="assert os.environ['SHARDCTL_PLATFORM'] == 'A'")
    project.tests("test_wide.py", "test_tried", "test_untried")
    project.write("test_gpu.py", "import pytest\npytest.importorskip('gpu')\ndef test_g(): pass")
    still_needed = (
        "test_b.py::test_bad_on_b SKIP (1)\n"
        "test_gpu.py::test_g SKIP (1)\n"
        "test_t.py::test_late SKIP (1) # until=2020-01-01\n"
        "test_wide.py SKIP (1)\n"
    )
    project.commit(waives=f"gone.py::test_a SKIP (1)\n{still_needed}test_t.py::test_fixed SKIP (1)\n")

    def try_on(platform, output_option):
        options = ("--shardctl-run-waived", "-k", "not untried and not late", output_option)
        project.pytest(*options, env={"SHARDCTL_PLATFORM": platform}, code=(0, 1))

    try_on("A", "--shardctl-record=runs")
    try_on("A", "--shardctl-record=runs")
    try_on("B", "--shardctl-record=runs")
    assert "test_t.py::test_fixed" not in reasons_to_go(project, "runs", "--min-runs", 2)

    try_on("B", "--junitxml=b.xml")
    listed = reasons_to_go(project, "runs", "b.xml", "--min-runs", 2, "--collect")
    assert listed.keys() == {"gone.py::test_a", "test_t.py::test_late", "test_t.py::test_fixed"}

    done = project("waivers", "audit", "runs", "b.xml", "--min-runs", 2, "--prune", code=1)
    assert "expired on 2020-01-01 (0 days old, by Test)" in done.out
    assert project.read(WAIVES) == still_needed


@pytest.mark.parametrize("command", ["unwaive 1 --all", "waivers audit --offline --prune"])
def test_a_comment_goes_with_its_waiver_and_is_printed(project, command):
    project.tests("z.py", "test_z")
    project.write(WAIVES, "# heading\n\n# why it hangs\ngone.py SKIP (1)\nz.py SKIP (2)\n")
    assert "# why it hangs" in project(*command.split()).out
    assert project.read(WAIVES) == "# heading\n\nz.py SKIP (2)\n"
