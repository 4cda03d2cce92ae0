"""Passes count only if they are of code that this checkout has."""

from auditing import RESULTS, pruned, trial
from support import Scratch


def test_passes_count_only_once_their_branch_is_merged(waived):
    waived.git("switch", "-qc", "fix")
    waived.write("fix.py", "")
    waived.commit()
    trial(waived)
    waived.git("switch", "-q", "main")
    assert pruned(waived, RESULTS) == []
    waived.git("merge", "-q", "fix")
    waived.write("later.py", "")
    waived.commit()
    assert pruned(waived, RESULTS) == ["test_a.py::test_a"]


def test_a_shallow_clone_counts_only_passes_of_its_own_source(waived, tmp_path):
    trial(waived)
    waived.write("regression.py", "")
    waived.commit()
    waived.git("clone", "-q", "--depth=1", f"file://{waived.root}", tmp_path / "shallow")
    assert pruned(Scratch(tmp_path / "shallow"), waived / RESULTS) == []


def test_passes_of_an_unknown_source_do_not_count(waived):
    waived.write("fix.py", "")
    trial(waived, SHARDCTL_SOURCE="nightly")
    (waived / "fix.py").unlink()
    assert pruned(waived, RESULTS) == []


def test_a_test_whose_file_has_changed_must_pass_again(waived):
    trial(waived)
    waived.tests("test_a.py", "test_a", body="assert 0")
    waived.commit()
    assert pruned(waived, RESULTS) == []
