def test_isolated_entries_get_a_process_of_their_own(project):
    note_the_process = "print(os.getpid(), file=open('pids', 'a'))"
    project.tests("test_a.py", "test_a", "test_b", "test_c", body=note_the_process)
    project.write("l.txt", "test_a.py::test_a ISOLATION\ntest_a.py::test_b\ntest_a.py::test_c")
    project("run", "--splits", 1, "--test-list", "l.txt")
    first, second, isolated = project.read("pids").split()
    assert first == second != isolated
