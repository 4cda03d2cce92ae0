import pytest
from shop.prices import convert, discounted


@pytest.mark.parametrize("euros", range(0, 400, 20))
def test_dollars(euros):
    assert convert(euros, "USD") == euros * 1.25


def test_discount():
    assert discounted(80, 25) == 60


def test_no_discount_above_the_price():
    with pytest.raises(ValueError):
        discounted(80, 101)
