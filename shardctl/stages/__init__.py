"""The stages of shardctl.yaml, and the questions that are asked of them.

table, testdb                        which stages there are, and which tests each lists
summary, check, failures             `stages list` and `stages check`
held_tests, inner, locate            from a test, a bug or a waiver to the shards that run it
affected, after_unwaive              the same, for a branch's changes and for `unwaive`
waiver_reach                         what must have passed before the audit lets a waiver go
bot_options, comment, bot            from a /bot comment to the shards that it asks for
matrix, reply                        those shards as CI jobs, and as an answer to the comment
"""
