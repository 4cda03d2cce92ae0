import json


def test_load_settings():
    assert json.loads('{"layers": 2}') == {"layers": 2}
