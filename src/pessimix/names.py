"""Names that must differ from each other."""

from collections.abc import Iterable


def distinct_names(names: Iterable[str]) -> list[str]:
    """With a number after each repeat."""
    taken: dict[str, None] = {}
    for name in names:
        unique, number = name, 1
        while unique in taken:
            unique = f"{name} ({(number := number + 1)})"
        taken[unique] = None
    return list(taken)
