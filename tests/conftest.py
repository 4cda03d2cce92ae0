import os
import sysconfig

import hypothesis
import pytest
from support import Scratch, without_plugins

hypothesis.settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=200
)
hypothesis.settings.load_profile("seeded")

TOOLS = ("GIT_", "GH_", "PYTEST_", "SLURM_", "SBATCH_")
CI_SYSTEMS = ("GITHUB_", "CI_", "BUILD")
OUTER_SETTINGS = (*TOOLS, *CI_SYSTEMS, "SHARDCTL_PLATFORM", "SHARDCTL_SOURCE", "SHARDCTL_ATTEMPT")


@pytest.fixture(autouse=True, scope="session")
def clean_environment(tmp_path_factory):
    """Neither the developer's settings nor those of an outer CI job may reach the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(OUTER_SETTINGS):
                patch.delenv(name)
        for name in ("PYTHONHASHSEED", "PYTHONDONTWRITEBYTECODE", "CI"):
            patch.delenv(name, raising=False)
        config = tmp_path_factory.mktemp("git") / "config"
        config.write_text("[user]\nname=Test\nemail=test@example.com\n[init]\ndefaultBranch=main\n")
        patch.setenv("GIT_CONFIG_GLOBAL", str(config))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
        patch.setenv("PYTEST_ADDOPTS", without_plugins())
        patch.setenv("COLUMNS", "200")
        patch.setenv("SHARDCTL_DEVICE_LOCKS", str(tmp_path_factory.mktemp("devices")))
        yield


@pytest.fixture
def project(tmp_path):
    scratch = Scratch(tmp_path / "project")
    scratch.root.mkdir()
    scratch.git("init", "-q")
    return scratch
