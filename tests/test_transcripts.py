"""The check of the docs' output notices what it should."""

import pytest
import transcripts


@pytest.mark.parametrize(
    ("shown", "printed"),
    [
        ("shard-1  passed  0.67s", "shard-1   passed  12.3s"),
        ("run 20270104-162249-a4cf", "run 20300101-000000-1234"),
        ("--shardctl-expect=0269b00ddfc5", "--shardctl-expect=123456789012"),
        ("first\n...\nlast", "first\nlast"),
        ("first\n...\nlast", "first\na\n\nb\nlast"),
        ("pytest ... --group 1", "pytest --splits 2 --group 1"),
        ("shard-1  ####  2.0s  40%", "shard-1  ###   1.9s  38%"),
        ("cost: 0.00084 machine-hours (3.0s)", "cost: 0.0031 machine-hours (11.2s)"),
        ("time: 70% start-up, 30% tests", "time: 91% start-up, 9% tests"),
    ],
)
def test_what_may_differ(shown, printed):
    assert transcripts.fits(f"{shown}\n", f"{printed}\n")


@pytest.mark.parametrize(
    ("shown", "printed"),
    [
        ("5 passed in 0.01s", "4 passed in 0.01s"),
        ("shard-1  20.0s", "shard-1  21.0s"),
        ("shard-1  10m05s", "shard-1  10m06s"),
        ("shard-1  ####  1m10s", "shard-1  ###   1m10s"),
        ("cost: 0.38 machine-hours", "cost: 0.39 machine-hours"),
        ("bug 4100001", "bug 4100002"),
        ("test_load[a]", "test_loada"),
        ("first\nsecond", "second\nfirst"),
        ("first", "first\nmore"),
        ("first\n...\nlast", "first\nlast\nmore"),
    ],
)
def test_what_may_not_differ(shown, printed):
    assert not transcripts.fits(f"{shown}\n", f"{printed}\n")


def test_blocks_share_a_shell_and_commands_span_lines(project):
    page = """
```sh
mkdir inner && cd inner
```
```console
$ cat > note <<'END'
$ no command
END
$ python -c 'import sys
print("out"); print("err", file=sys.stderr); print("out")'
out
err
out
```
```console
$ cat \\
    ../inner/note | tr '$' '>'
> no command
$ ls missing 2> /dev/null | cat
$ echo $?
2
$ pwd
/path/to/project/inner
```
"""
    results = transcripts.run(page, project)
    assert len(results) == 7
    assert transcripts.problems(results) == []


def test_a_failure_must_be_shown(project):
    [problem] = transcripts.problems(transcripts.run("```console\n$ false\n$ true\n```", project))
    assert "exits 1" in problem


def test_an_sh_block_must_succeed(project):
    with pytest.raises(AssertionError, match="bash ended"):
        transcripts.run("```sh\nfalse\ntrue\n```", project)


def test_rewriting_keeps_the_output_that_still_fits(project):
    page = "Text\n```console\n$ echo new\nold\n$ seq 3\n1\n...\n$ echo added\n```\n"
    results = transcripts.run(page, project)
    assert len(transcripts.problems(results)) == 2
    assert transcripts.rewritten(page, results) == page.replace("old", "new").replace("added", "added\nadded")


def test_rewriting_keeps_a_shortened_line(project):
    page = "```console\n$ echo a long line; echo new\na ... line\nold\n```\n"
    assert transcripts.rewritten(page, transcripts.run(page, project)) == page.replace("old", "new")
