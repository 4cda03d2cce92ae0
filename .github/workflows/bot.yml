name: bot
run-name: "bot for #${{ github.event.issue.number }}"
# Jobs that check out the pull request can only read. Jobs that can write check out nothing.
on:
  issue_comment: {types: [created]}
permissions: {}
jobs:
  authorize:
    if: github.event.issue.pull_request && startsWith(github.event.comment.body, '/bot')
    runs-on: ubuntu-latest
    permissions:
      pull-requests: read
    outputs:
      sha: ${{ steps.authorize.outputs.sha }}
    steps:
      - id: authorize
        env:
          GH_TOKEN: ${{ github.token }}
          LOGIN: ${{ github.event.comment.user.login }}
          NUMBER: ${{ github.event.issue.number }}
          COMMENTED: ${{ github.event.comment.created_at }}
        run: |
          permission=$(gh api "repos/$GITHUB_REPOSITORY/collaborators/$LOGIN/permission" | jq -r .permission)
          if [ "$permission" != admin ] && [ "$permission" != write ]; then
            echo "Only people with write access can use /bot."
            exit 1
          fi
          pull=$(gh api "repos/$GITHUB_REPOSITORY/pulls/$NUMBER")
          # The commenter vouched for the code that was there when they wrote.
          if jq -e '.head.repo.id != .base.repo.id and .head.repo.pushed_at >= env.COMMENTED' <<<"$pull"; then
            echo "The fork changed after the comment. Look at it, and comment again."
            exit 1
          fi
          echo "sha=$(jq -r .head.sha <<<"$pull")" >> "$GITHUB_OUTPUT"
  plan:
    needs: authorize
    runs-on: ubuntu-latest
    permissions:
      contents: read
    outputs:
      answer: ${{ steps.plan.outputs.answer }}
      matrix: ${{ steps.plan.outputs.matrix }}
      reply: ${{ steps.plan.outputs.reply }}
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          ref: ${{ needs.authorize.outputs.sha }}
          persist-credentials: false
      - uses: actions/setup-python@e797f83bcb11b83ae66e0230d6156d7c80228e7c # v6.0.0
        with: {python-version: "3.12"}
      - run: pip install -e '.[test]'
      - id: plan
        env:
          COMMENT: ${{ github.event.comment.body }}
        run: |
          bot() { printf '%s' "$COMMENT" | shardctl bot - "$@" 2> "$RUNNER_TEMP/errors"; }
          mkdir -p .shardctl/rendered
          if answer=$(bot) && reply=$(bot --format markdown) && matrix=$(bot --format matrix --record results); then
            printf '%s\n' "$matrix" > .shardctl/rendered/matrix.json
            echo "answer=$(jq -c . <<<"$answer")" >> "$GITHUB_OUTPUT"
            if jq -e '.stages != []' <<<"$answer"; then echo "matrix=$matrix" >> "$GITHUB_OUTPUT"; fi
          else
            reply=$(printf 'Nothing was run.\n\n' && tr '\r' '\n' < "$RUNNER_TEMP/errors" | sed 's/^/    /')
            failed=1
          fi
          echo "reply=$(jq -Rsc . <<<"${reply:0:20000}")" >> "$GITHUB_OUTPUT"
          exit "${failed:-0}"
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with: {name: rendered, path: .shardctl/rendered, include-hidden-files: true, overwrite: true}
  shards:
    needs: [authorize, plan]
    if: needs.plan.outputs.matrix != ''
    permissions:
      contents: read
    uses: ./.github/workflows/shards.yml
    with:
      matrix: ${{ needs.plan.outputs.matrix }}
      ref: ${{ needs.authorize.outputs.sha }}
      fail-fast: ${{ !fromJSON(needs.plan.outputs.answer).options.disable_fail_fast }}
  kill:
    needs: plan
    if: fromJSON(needs.plan.outputs.answer).command == 'kill'
    runs-on: ubuntu-latest
    permissions:
      actions: write
    steps:
      - id: kill
        env:
          GH_TOKEN: ${{ github.token }}
          TITLE: "bot for #${{ github.event.issue.number }}"
        run: |
          actions="repos/$GITHUB_REPOSITORY/actions"
          # Every comment starts a run, so it lists only unfinished ones. Between two jobs, a run is queued again.
          for status in requested pending waiting queued in_progress queued; do
            gh api "$actions/workflows/bot.yml/runs?status=$status&per_page=100" --paginate
          done > "$RUNNER_TEMP/runs.json"
          ids=$(jq -s '[.[].workflow_runs[] | select(.display_title == env.TITLE) | .id] | unique[]' "$RUNNER_TEMP/runs.json")
          for id in $ids; do
            [ "$id" != "$GITHUB_RUN_ID" ] || continue
            # GitHub refuses to cancel a run that has just ended.
            gh api "$actions/runs/$id/cancel" -X POST || [ "$(gh api "$actions/runs/$id" | jq -r .status)" = completed ] || failed=1
          done
          exit "${failed:-0}"
  reply:
    needs: [authorize, plan, shards]
    if: always() && needs.authorize.result == 'success'
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
      statuses: write
    steps:
      - id: reply
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.issue.number }}
          SHA: ${{ needs.authorize.outputs.sha }}
          ANSWER: ${{ needs.plan.outputs.answer }}
          REPLY: ${{ needs.plan.outputs.reply }}
          RESULT: ${{ needs.shards.result }}
        run: |
          url="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
          body="$(jq -r . <<<"$REPLY")"$'\n\n'"Stages on $SHA: **$RESULT** ([logs]($url))"
          gh api "repos/$GITHUB_REPOSITORY/issues/$NUMBER/comments" -f "body=$body"
          # Only a full run may become the pull request's check.
          if [ "$(jq .partial <<<"$ANSWER")" = false ]; then
            state=failure
            [ "$RESULT" != success ] || state=success
            gh api "repos/$GITHUB_REPOSITORY/statuses/$SHA" -f context=shardctl/bot -f "state=$state" -f "target_url=$url"
          fi
