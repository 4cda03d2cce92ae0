RATES = {"EUR": 1.0, "USD": 1.25, "JPY": 160.0}


def convert(euros, currency):
    return round(euros * RATES[currency], 2)


def discounted(euros, percent):
    if not 0 <= percent <= 100:
        raise ValueError(f"no discount of {percent}%")
    return euros * (100 - percent) / 100
