"""A waiver whose tests are not all known stays, whatever has passed."""

import pytest
from auditing import RESULTS, pruned, trial
from support import WAIVES


@pytest.mark.parametrize(
    "files",
    [
        {"sub/test_b.py": "import os\nif os.environ.get('GPU'):\n    def test_gpu(): assert 0"},
        {"sub/test_b.py": "def test_gpu(): assert 0", "sub/conftest.py": "collect_ignore = ['test_b.py']"},
    ],
)
def test_a_folder_whose_files_show_tests_that_no_machine_has_collected(project, files):
    project.tests("sub/test_a.py", "test_a")
    project.write(WAIVES, "sub SKIP (1)\n")
    for name, text in files.items():
        project.write(name, text)
    trial(project)
    assert pruned(project, RESULTS) == []
