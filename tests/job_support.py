"""For the tests of `run`: tests that stay running until they are let go, and a look at the shards."""

from support import wait_for


def held_body(identity="os.getpid()"):
    """The body of a test that announces itself by this number, and then waits for `let_go`."""
    announce = f"open('up-' + str({identity}), 'w').close()"
    return f"{announce}\n    while not os.path.exists('go'): time.sleep(0.02)"


def wait_for_held(project, at_least):
    """Wait until that many have announced themselves. Returns the numbers of all that ever have, in order."""
    wait_for(lambda: len(list(project.root.glob("up-*"))) >= at_least)
    return sorted(int(path.name.removeprefix("up-")) for path in project.root.glob("up-*"))


def let_go(project):
    """Every held test passes, and so do those that start later."""
    project.write("go", "")


def shards(project):
    """What `status` says of each shard of the latest run, by name."""
    return {shard["name"]: shard for shard in project("status", "--format", "json").json["shards"]}


def states(project):
    return {name: shard["state"] for name, shard in shards(project).items()}


def stored_texts(project):
    """The text of each file that shardctl has stored, by its path."""
    return {path: path.read_text() for path in (project / ".shardctl").rglob("*") if path.is_file()}
