"""pytest's arguments, however they are spelt."""

from shardctl.suite.pytest_args import Argument, parse


def test_options_are_parsed_as_pytest_parses_them():
    assert parse(["-vvk", "-x", "-rxm", "--tb=short", "--own", "value"]) == [
        Argument("-v"),
        Argument("-v"),
        Argument("-k", "-x"),
        Argument("-r", "xm"),
        Argument("--tb", "short"),
        Argument("--own"),
        Argument(None, "value"),
    ]
