import pytest

from shardctl.suite.side_effects import has_side_effects


@pytest.mark.parametrize(
    "source",
    [
        "pytest_plugins = ['plug']",
        "import sys\nif here not in sys.path:\n    sys.path.insert(0, here)",
        "import os\nos.environ['GPU'] = '0'",
        "import os.path\nos.environ.setdefault('GPU', '0')",
        "from app import settings as s\ns.DEBUG = True",
        "from app import registry\n@registry.register('x')\nclass Model: pass",
        "from gevent import monkey\nmonkey.patch_all()",
    ],
)
def test_a_change_to_what_is_imported_is_seen(source):
    assert has_side_effects(source.encode())


@pytest.mark.parametrize(
    "source",
    [
        "import time\ntime.sleep(1)",
        "CASES = []\nCASES.append(1)\nCASES[0] = 2",
        "import sys\ndef test_a():\n    sys.path.append('x')",
        "import sys\nsys.path.append(",
    ],
)
def test_a_files_own_business_is_not(source):
    assert not has_side_effects(source.encode())
