"""An order that a plugin or a hook imposes holds within each shard, and `select` prints it."""

import pytest
from support import need_plugin, ran, without_plugins

ALGORITHMS = ("least_duration", "duration_based_chunks", "setup_aware")
#: The pool and setup_aware would both run `b` first, and `a` and `c` one after the other.
POOLED = """
    import pytest
    {0}
    @pytest.mark.shardctl_resource("x")
    def test_a(): pass
    {1}
    def test_b(): pass
    {2}
    @pytest.mark.shardctl_resource("x")
    def test_c(): pass
"""
A, B, C = (f"test_t.py::test_{letter}" for letter in "abc")
UNMARKED = POOLED.format("", "", "")
BEFORE_THE_SPLIT = "def pytest_collection_modifyitems(items): {}"
AFTER_THE_SPLIT = """
    import pytest
    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(items):
        yield
        {}
"""


@pytest.fixture
def use_plugin(monkeypatch):
    def use(module, name):
        need_plugin(module)
        monkeypatch.setenv("PYTEST_ADDOPTS", without_plugins(name))

    return use


def really_runs(project, *options):
    """The order of a sole shard, which `select` must have printed."""
    shard = (*options, "--group", 1)
    order = list(ran(project.execute(project("command", *shard).out, "-v").out))
    assert project("select", *shard).lines == order
    return order


def by(algorithm):
    return "--splits", 1, "--splitting-algorithm", algorithm


@pytest.mark.parametrize("algorithm", ALGORITHMS[1:])
@pytest.mark.parametrize(
    ("conftest", "order"),
    [
        pytest.param(BEFORE_THE_SPLIT.format("items[:] = items[::-1]"), [C, B, A], id="before"),
        pytest.param(AFTER_THE_SPLIT.format("items[:] = items[::-1]"), [C, B, A], id="after"),
        pytest.param(BEFORE_THE_SPLIT.format("items.sort(key=str)"), [A, B, C], id="moves-nothing"),
        pytest.param(BEFORE_THE_SPLIT.format("items[:] = list(items)"), [B, A, C], id="no-order"),
    ],
)
def test_a_hook_has_the_last_word(project, algorithm, conftest, order):
    project.write("conftest.py", conftest)
    project.write("test_t.py", UNMARKED)
    assert really_runs(project, *by(algorithm)) == order


@pytest.mark.parametrize("algorithm", ("least_duration", "setup_aware"))
@pytest.mark.parametrize("source", ("list", "plan of a list", "collected list"))
def test_pytest_order_beats_a_list_and_the_pool(project, use_plugin, algorithm, source):
    use_plugin("pytest_order", "pytest_order")
    project.write("test_t.py", POOLED.format(*(f"@pytest.mark.order({number})" for number in range(3))))
    project.write("list.txt", f"{C}\n{B}\n{A}\n")
    options = (*by(algorithm), "--test-list", "list.txt")
    if source == "collected list":
        project("collect", "-o", "list.txt")
    elif source == "plan of a list":
        project("plan", *options, "-o", "plan.json")
        options = ("--plan", "plan.json")
    assert really_runs(project, *options) == [A, B, C]


def test_the_pool_groups_a_list_that_nothing_else_orders(project):
    project.write("test_t.py", UNMARKED)
    project.write("list.txt", f"{C}\n{B}\n{A}\n")
    assert really_runs(project, *by("least_duration"), "--test-list", "list.txt") == [B, C, A]


@pytest.mark.parametrize("algorithm", ("least_duration", "setup_aware"))
def test_a_conftest_that_follows_its_own_list_imposes_nothing(project, algorithm):
    conftest = """
        def pytest_addoption(parser): parser.addoption("--test-list")
        def pytest_collection_modifyitems(config, items):
            with open(config.getoption("--test-list")) as file:
                ids = file.read().split()
            items[:] = sorted((i for i in items if i.nodeid in ids), key=lambda i: ids.index(i.nodeid))
    """
    project.write("conftest.py", conftest)
    project.write("shardctl.yaml", "pytest: {test-list-option: --test-list}")
    project.write("test_t.py", UNMARKED)
    project.write("list.txt", f"{C}\n{B}\n{A}\n")
    shard = (*by(algorithm), "--test-list", "list.txt", "--group", 1)
    assert list(ran(project.execute(project("command", *shard).out, "-v").out)) == [B, C, A]


def test_pytests_own_grouping_imposes_nothing(project):
    source = """
        import pytest
        @pytest.fixture(scope="module", params="xy")
        def model(): pass
        @pytest.mark.shardctl_resource("x")
        def test_a(model): pass
        def test_b(model): pass
    """
    project.write("test_t.py", source)
    assert really_runs(project, *by("least_duration")) == [f"{B}[x]", f"{B}[y]", f"{A}[x]", f"{A}[y]"]


DJANGO_TESTS = """
    from django.contrib.auth.models import Group
    from django.test import TestCase, TransactionTestCase
    class TestFlushes(TransactionTestCase):
        def test_it(self): pass
    class TestNeedsRows(TestCase):
        def test_it(self): assert Group.objects.exists()
"""
DJANGO_CONFTEST = """
    import pytest
    @pytest.fixture(scope="session")
    def django_db_setup(django_db_setup, django_db_blocker):
        from django.contrib.auth.models import Group
        with django_db_blocker.unblock():
            Group.objects.create(name="migrated")
"""
DJANGO_SETTINGS = """
    INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes"]
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3"}}
"""


@pytest.mark.parametrize(
    "options", [by("setup_aware"), (*by("least_duration"), "--test-list", "list.txt")], ids=["live", "list"]
)
def test_django_flushes_the_database_last(project, use_plugin, options):
    use_plugin("pytest_django", "django")
    project.write("pytest.ini", "[pytest]\npythonpath = .\nDJANGO_SETTINGS_MODULE = settings")
    project.write("settings.py", DJANGO_SETTINGS)
    project.write("conftest.py", DJANGO_CONFTEST)
    flushing, needing = [], []
    for file in ("test_a.py", "test_b.py"):
        project.write(file, DJANGO_TESTS)
        flushing.append(f"{file}::TestFlushes::test_it")
        needing.append(f"{file}::TestNeedsRows::test_it")
    project.write("list.txt", "\n".join(flushing + needing))
    assert really_runs(project, *options) == needing + flushing
