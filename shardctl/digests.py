"""Short names for content, which every machine works out alike."""

from collections.abc import Iterable
from typing import NamedTuple


def digest(texts: Iterable[str]) -> str:
    """Identifies a set of texts, such as ids, in whatever order they come."""
    import hashlib  # it loads OpenSSL

    content = "\0".join(sorted(texts)).encode(errors="surrogatepass")
    return hashlib.sha256(content).hexdigest()[:12]


def split_digest(shards: Iterable[Iterable[str]]) -> str:
    """Identifies which shard runs which test."""
    return digest(f"{group}:{digest(tests)}" for group, tests in enumerate(shards, 1))


class Expectation(NamedTuple):
    """What a command carries in --shardctl-expect, for the plugin to hold against what pytest selects."""

    #: Digests of the whole split, of the tests before the split, and of this shard's tests.
    split: str
    suite: str
    shard: str

    @classmethod
    def parse(cls, text: str) -> "Expectation":
        split, _, rest = text.partition("-")
        suite, _, shard = rest.partition("-")
        return cls(split, suite, shard)

    def __str__(self) -> str:
        return f"{self.split}-{self.suite}-{self.shard}"
