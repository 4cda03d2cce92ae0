import time

import pytest

SECONDS_TO_LOAD = {"large": 2.0, "small": 1.2}


@pytest.fixture(scope="session", params=SECONDS_TO_LOAD)
def model(request):
    time.sleep(SECONDS_TO_LOAD[request.param])
    return request.param


@pytest.mark.parametrize("task", ["chat", "code", "math", "search"])
def test_answers(model, task):
    assert model in SECONDS_TO_LOAD
