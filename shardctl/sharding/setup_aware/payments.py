"""Works out how often pytest makes each set-up, when it runs tests in a given order.

A *payment* is one time that a set-up is made. pytest ends a set-up when the run leaves its node, or when a
test needs another instance of the same fixture. If a later test needs it again, it is paid for again:

    order:      a[x]    b[x]    a[y]    c[x]        with one fixture, whose instances are x and y
    payment:    0       0       1       2
"""

from collections.abc import Sequence

from shardctl.sharding.setup_aware.terms import Payments, SetupNumbers, is_class, is_inside
from shardctl.suite.setups import Slot


class Rehearsal:
    """Follows the set-ups of one pytest process from test to test, and notes the `payments`."""

    def __init__(self, slots: Sequence[Slot], prices: Sequence[int]) -> None:
        """Takes each set-up's slot and price."""
        self.payments = Payments(needs=[], prices=[])
        self._slots = slots
        self._prices = prices
        #: The class or file of the test that ran last.
        self._parent = ""
        #: The set-up that is alive in each slot.
        self._alive: dict[Slot, int] = {}
        #: For each node, the slots that are emptied when the run leaves it.
        self._ending_with: dict[str, list[Slot]] = {}
        #: For each set-up, the last payment for it.
        self._last_payment: dict[int, int] = {}

    def run_test(self, parent: str, needs: SetupNumbers) -> None:
        if parent != self._parent:
            self._move_to(parent)
        relied_on = []
        for number in needs:
            if self._alive.get(self._slots[number]) != number:
                self._set_up(number)
            relied_on.append(self._last_payment[number])
        self.payments.needs.append(tuple(relied_on))

    def _move_to(self, parent: str) -> None:
        self._parent = parent
        for node in list(self._ending_with):
            if not is_inside(parent, node):
                for slot in self._ending_with.pop(node):
                    del self._alive[slot]

    def _set_up(self, number: int) -> None:
        slot = self._slots[number]
        if slot not in self._alive and slot.node:
            node = slot.node
            if is_class(node):  # pytest ends it with the innermost class of the test that set it up
                node = self._parent
            self._ending_with.setdefault(node, []).append(slot)
        self._alive[slot] = number
        self._last_payment[number] = len(self.payments.prices)
        self.payments.prices.append(self._prices[number])
