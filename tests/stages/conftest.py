import pytest


@pytest.fixture
def gpu_ci(project):
    """The example of that name, committed on the branch main."""
    project.copy_example("gpu-ci")
    project.commit()
    return project


@pytest.fixture
def staged(project):
    """A stage of each kind that the bot's options tell apart. The last one's name looks like a glob."""
    config = """
        stages:
          - {name: A30-Torch, splits: 2, backend: pytorch, gpus: 1}
          - {name: A30-Cpp, backend: cpp}
          - {name: H100-Docs}
          - {name: H100-Multi, gpus: 4}
          - {name: H100-Post, when: post-merge}
          - {name: "B200[x]?", when: on-demand}
    """
    project.write("shardctl.yaml", config)
    return project
