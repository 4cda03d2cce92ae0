"""What a command must carry for a stage's `test-timeout`."""

from shardctl.errors import ShardctlError
from shardctl.suite.invocation import Invocation
from shardctl.suite.loading import Plugin, is_active

_PYTEST_TIMEOUT = Plugin("timeout", "pytest_timeout")


def timeout_args(pytest: Invocation, has_plugin: bool) -> list[str]:
    seconds = pytest.test_timeout
    if not seconds:
        return []
    if has_plugin:
        return [f"--shardctl-timeout={seconds:g}"]
    option = f"--timeout={seconds:g}"
    if is_active(pytest, _PYTEST_TIMEOUT):
        return [option]
    raise ShardctlError(
        "a stage's test-timeout needs shardctl's plugin, which --no-guard leaves out, or pytest-timeout. "
        f"If the shards have that, put {option} into the stage's `args` instead."
    )
