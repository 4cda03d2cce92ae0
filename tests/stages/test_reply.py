def reply_to(project, comment):
    return project("bot", comment, "--format", "markdown").out


def test_the_writers_own_text_mentions_nobody(staged):
    reason = "don\u2019t ping @all `now`"
    assert f"`` {reason} ``" in reply_to(staged, f'/bot skip --comment "{reason}"')


def test_help_lists_the_options(staged):
    assert "--stage-list" in reply_to(staged, "/bot help")


def test_a_partial_run_says_that_it_does_not_count(staged):
    assert "does not count" in reply_to(staged, "/bot run --gpu-type A30")
