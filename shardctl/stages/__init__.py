"""The stages of shardctl.yaml, and the questions that are asked of them.

table, testdb                        which stages there are, and which tests each lists
summary, check                       `stages list` and `stages check`
names, locate, which, affected       from a test, a bug or a waiver to the shards that run it
bot_options, comment, bot            from a /bot comment to the shards that it asks for
matrix, reply                        those shards as CI jobs, and as an answer to the comment
"""
