"""Which tests there are: their ids, the lists that name them, and what pytest collects."""
