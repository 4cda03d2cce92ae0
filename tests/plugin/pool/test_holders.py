"""Shared fixtures that get the pool's resource."""

import pytest

#: The start of each test file: a resource, and a session fixture that holds it.
PRELUDE = """
    import pytest
    from types import SimpleNamespace
    key = pytest.mark.shardctl_resource
    def start(name, cleanup):
        if name == "huge":
            pytest.skip("needs 8 GPUs")
        server = SimpleNamespace(name=name, alive=True, calls=0)
        cleanup.callback(setattr, server, "alive", False)
        return server
    def alive(server): return server.alive
    @pytest.fixture(scope="session")
    def server(shardctl_pool):
        server = shardctl_pool.get(start, alive)
        yield server
        assert server.name != "leaky"
"""
#: In each of these, pytest succeeds only if no fixture hands out a wrong or stopped resource.
CASES = {
    "a start that skips": """
    @key("huge")
    def test_1(server): pass
    @key("small")
    def test_2(server): assert server.name == "small"
    """,
    "dependents, declared or not": """
    @pytest.fixture(scope="module")
    def client(request): return request.getfixturevalue("server")
    @key("a")
    def test_0(server): pass
    @key("a")
    def test_1(client): pass
    @key("b")
    def test_2(client): assert client.name == "b"
    """,
    "a session fixture above the first holder": """
    @pytest.fixture(scope="session")
    def inner(shardctl_pool): return shardctl_pool.get(start, alive, key="k")
    @pytest.fixture(scope="session")
    def outer(inner): return inner
    def test_1(outer): outer.alive = False
    def test_2(outer): assert outer.alive
    """,
    "a pool that is fetched by name": """
    @pytest.fixture(scope="module")
    def lazy(request): return request.getfixturevalue("shardctl_pool").get(start, alive, key="k")
    def test_1(lazy): lazy.alive = False
    def test_2(lazy): assert lazy.alive
    """,
    "a skipped test in between": """
    @pytest.mark.shardctl_together
    class TestFlow:
        @key("a")
        def test_1(self, server): server.calls += 1
        @key("b")
        @pytest.mark.skip
        def test_skipped(self, server): pass
        @key("a")
        def test_2(self, server): assert server.calls == 1
    """,
    "holders that share an event loop, as pytest-asyncio's do": """
    import asyncio
    ended, loop = [], asyncio.new_event_loop()
    async def call(function, *args): return function(*args)
    @pytest.fixture(scope="module")
    def chat(shardctl_pool):
        yield loop.run_until_complete(call(shardctl_pool.get, start, None, "chat"))
        loop.run_until_complete(call(ended.append, "chat"))
    @pytest.fixture(scope="module")
    def embed(shardctl_pool): return loop.run_until_complete(call(shardctl_pool.get, start, None, "embed"))
    def test_0(chat): pass
    def test_1(embed): assert embed.alive
    def test_2(chat): assert chat.alive and ended == ["chat"]
    """,
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("record", [(), ("--shardctl-record=r",)], ids=["plain", "recorded"])
def test_each_test_gets_its_own_live_resource(project, case, record):
    project.write("test_p.py", PRELUDE + CASES[case])
    assert "test_2 PASSED" in project.pytest("-v", *record).out


def test_a_holders_failing_teardown_is_reported_and_the_next_test_runs(project):
    tests = """
    @key("leaky")
    def test_1(server): pass
    @key("next")
    def test_2(server): pass
    """
    project.write("test_p.py", PRELUDE + tests)
    out = project.pytest(code=1).out
    assert "2 passed, 1 error" in out
    assert "ERROR at teardown" in out


def test_a_holder_is_priced_for_each_key(project, learn_setups):
    tests = """
    import time
    @pytest.fixture(scope="session")
    def warm(server): time.sleep(0.2)
    @pytest.mark.parametrize("_", [pytest.param(name, marks=key(name)) for name in "ab"])
    def test(warm, _): pass
    """
    project.write("test_p.py", PRELUDE + tests)
    project.pytest("--shardctl-record=r")
    params_of_warm = [row["params"] for row in learn_setups() if row["fixture"].endswith("warm")]
    assert params_of_warm == ["pool='a'", "pool='b'"]
