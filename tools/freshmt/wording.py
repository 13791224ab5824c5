"""Numbers in messages."""


def counted(number: int, noun: str, plural: str = "") -> str:
    """As in `1 pair` and `2,000 pairs`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
