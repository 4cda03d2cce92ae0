import itertools

from hypothesis import given, settings
from hypothesis import strategies as st

from shardctl.sharding.algorithms import LeastDuration
from shardctl.sharding.setup_aware.packing import pack
from shardctl.sharding.setup_aware.units import Units

SETUPS = 4


@st.composite
def any_units(draw, at_most):
    """Each needs up to three of the four set-ups."""
    work = draw(st.lists(st.integers(0, 5000), min_size=1, max_size=at_most))
    some_setups = st.frozensets(st.integers(0, SETUPS - 1), max_size=3)
    needs = [tuple(sorted(draw(some_setups))) for _ in work]
    prices = draw(st.lists(st.integers(0, 20_000), min_size=SETUPS, max_size=SETUPS))
    return Units(work, needs, prices)


def slowest(shares, units):
    """The slowest shard's time, worked out without the code under test."""
    times = []
    for share in shares:
        needed = {setup for unit in share for setup in units.needs[unit]}
        times.append(sum(units.work[unit] for unit in share) + sum(units.prices[setup] for setup in needed))
    return max(times)


def every_way_into_two_shards(units):
    for shard_of_unit in itertools.product((0, 1), repeat=len(units.work)):
        shares = [[], []]
        for unit, shard in enumerate(shard_of_unit):
            shares[shard].append(unit)
        yield shares


@settings(max_examples=60)
@given(splits=st.integers(1, 5), units=any_units(at_most=40))
def test_every_unit_is_placed_once_and_never_worse_than_least_duration(splits, units):
    shares = pack(splits, units)
    assert len(shares) == splits
    assert sorted(itertools.chain(*shares)) == list(range(len(units.work)))
    least_duration = LeastDuration(splits, units.work).groups(str)
    assert slowest(shares, units) <= slowest(least_duration, units)


@settings(max_examples=40)
@given(units=any_units(at_most=8))
def test_small_cases_come_near_the_true_optimum(units):
    optimum = min(slowest(shares, units) for shares in every_way_into_two_shards(units))
    assert slowest(pack(2, units), units) <= 1.2 * optimum


def test_a_divided_group_is_spread_evenly():
    """Forty short units share a set-up, and one long unit fills the third shard."""
    the_setup = 0
    units = Units(work=[10] * 40 + [300], needs=[(the_setup,)] * 40 + [()], prices=[50])
    units_per_shard = sorted(len(share) for share in pack(3, units))
    assert units_per_shard == [1, 20, 20]
