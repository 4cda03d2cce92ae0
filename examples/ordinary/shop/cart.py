from shop.prices import convert


class Cart:
    def __init__(self):
        self.prices = []

    def add(self, euros):
        self.prices.append(euros)

    def clear(self):
        self.prices.clear()

    def total(self, currency="EUR"):
        return convert(sum(self.prices), currency)
