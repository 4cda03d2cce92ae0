import shlex
import sysconfig

import pytest
from support import without_plugins


@pytest.fixture
def ordinary(project, monkeypatch):
    """The example that uses pytest-split, with 2 shards, and a minimum that only both of them reach."""
    monkeypatch.setenv("PYTEST_ADDOPTS", without_plugins("pytest_cov"))
    project.copy_example("ordinary")
    old = ".github/workflows/tests.yml"
    project.write(old, project.read(old).replace("--splits 3", "--cov-fail-under=100 --splits 2"))
    return project


@pytest.fixture
def install(tmp_path):
    """A command that puts this Python's packages into a job's environment, with no download."""
    script = tmp_path / "install"
    packages = f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})"
    script.write_text(
        f'echo {shlex.quote(packages)} > "$(echo "$VIRTUAL_ENV"/lib/*/site-packages)/outer.pth"\n'
    )
    return f"sh {script}"
