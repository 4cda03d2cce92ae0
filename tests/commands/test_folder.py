"""The folder that is read from a launch script is the one in which bash runs its command."""

import subprocess

import pytest

from shardctl.commands.folder import find_folder

RUN = "$pytestCommand"
SCRIPTS = [
    f"(\ncd build\n)\n{RUN}",
    f"(\n  cd build\n  (cd ..)\n)\ncd tests\n{RUN}",
    f"(\ncd tests\n{RUN}\n)",
    f"(cd build); (cd tests && {RUN})",
    f"(\ncase x in x) true;; esac\ncd build\n)\n{RUN}",
    f"(if true; then cd build; fi)\ncd tests\n{RUN}",
    f"x=$(\ncd build\n)\n{RUN}",
    f"x=`true; cd build`\n{RUN}",
    f"x=(a\nb)\nf() {{ true; }}\ncd tests\n{RUN}",
    f"cat <<END\ncd build\nit's (\nEND\ncd tests\n{RUN}",
    f"cat <<-'A B' <<\\C; cd tests\n\tcd build\n\tA B\ncd build\nC\n{RUN}",
    f"cat <<END\n END\ncd build\nEND\n{RUN}",
    f"cat <<<END\ncd tests\n{RUN}",
    f"echo $((1 << 2)) '<<END'\ncd tests\n{RUN}",
    f'echo "step #1"; cd tests\n{RUN}',
    f'echo "one\ncd build\n# two"\ncd tests\n{RUN}',
    f'echo "$(echo "it\'s")" " {{ " \\( $# ${{#x}}; cd tests\n{RUN}',
    f"# it's (\ncd tests # ; cd build\n{RUN}",
    f"cd \\\n  tests\n{RUN}\ncd ..",
    f'cd "a (b)"\n{RUN}',
    f'cd "a #b"\n{RUN}',
    f"cd a\\ \\#b\n{RUN}",
]


@pytest.mark.parametrize("script", SCRIPTS)
def test_it_is_where_bash_goes(tmp_path, script):
    for name in ("build", "tests", "a (b)", "a #b"):
        (tmp_path / name).mkdir()
    script = f'export pytestCommand="touch ran"\n{script}\n'
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, check=True)
    folder = find_folder(script)
    assert folder.lost_at is None
    assert list(tmp_path.rglob("ran")) == [tmp_path / folder.path / "ran"]


@pytest.mark.parametrize(
    "script",
    [
        f"test -d tests &&\n  cd tests\n{RUN}",
        f"case $1 in\n  a) cd tests;;\nesac\n{RUN}",
        f"f(){{\ncd tests\n}}\n{RUN}",
        f"cd tests | cat\n{RUN}",
        f"bash <<END\ncd tests\n{RUN}\nEND",
        f"bash <<END\n{RUN}\nEND\ncd tests",
    ],
)
def test_a_cd_that_may_not_count_is_not_followed(script):
    assert find_folder(script).lost_at == "cd tests"
