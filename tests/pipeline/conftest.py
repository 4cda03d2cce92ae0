import shlex
import sysconfig

import pytest
from support import without_plugins


@pytest.fixture
def ordinary(project, monkeypatch):
    """The example with one Python, two shards, and a minimum of coverage that only both of them reach."""
    monkeypatch.setenv("PYTEST_ADDOPTS", without_plugins("pytest_cov"))
    project.copy_example("ordinary")
    old = ".github/workflows/tests.yml"
    text = project.read(old).replace("--splits 3", "--cov-fail-under=100 --splits 2")
    project.write(old, text.replace('"3.12", ', ""))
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
