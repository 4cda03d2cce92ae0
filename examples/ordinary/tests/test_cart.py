import pytest
from shop.cart import Cart


@pytest.mark.parametrize("items", range(1, 8))
def test_total(items):
    cart = Cart()
    for _ in range(items):
        cart.add(10)
    assert cart.total() == 10 * items


def test_clear():
    cart = Cart()
    cart.add(10)
    cart.clear()
    assert cart.total() == 0
