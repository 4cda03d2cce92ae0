def test_a_dry_run_prints_the_scripts_and_writes_nothing(project):
    project.copy_example("gpu-ci")
    script = project("run", "--stage-list", "GB300*-1", "--on", "slurm", "--dry-run").out
    from_the_stage = ["nodes=2", "gres=gpu:4", "time=240"]
    from_its_platform = ["partition=gb300", "segment=2", "account=ci", "qos=high"]
    for option in from_the_stage + from_its_platform:
        assert f"\n#SBATCH --{option}\n" in script
    assert script.count("export pytestCommand=") == 1
    assert not (project / ".shardctl").exists()


def test_a_job_that_could_never_start_is_refused(project):
    project.copy_example("gpu-ci")
    assert "needs 2 nodes" in project.refused("run", "--stage-list", "GB300*")
