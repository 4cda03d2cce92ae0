rules:
  dangerous-triggers:
    # A comment bot needs issue_comment. tests/test_github.py checks what makes that safe.
    ignore: [bot.yml]
  self-repository:
    # actionlint does not accept `uses: $/...`.
    disable: true
