import json

import pytest


@pytest.fixture
def learn_setups(project):
    """Teaches the durations from the records in `r`, and gives the rows of the set-ups file."""

    def learn():
        project("durations", "update", "r")
        return json.loads(project.read(".test_durations.setups.json"))["setups"]

    return learn
