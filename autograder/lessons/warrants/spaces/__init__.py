"""Small domains that are covered densely, to find a bug that needs two or three circumstances."""

import itertools
from collections.abc import Collection

_SQUARES = {n * n % 11 for n in range(1, 11)}


def every_two(*names: str) -> list[set[str]]:
    """Returns 6 choices among up to 10 names. Any two names are in or out in all 4 ways.

    `deriving.mixtures` would take 121 choices for that, since it allows many values for each name.
    """
    columns = [*itertools.combinations(range(5), 3)]
    return [{x for n, x in enumerate(names) if row in columns[n]} for row in range(6)]


def every_three(*names: str) -> list[set[str]]:
    """Returns 12 choices among up to 11 names. Any three names are in or out in all 8 ways.

    They are the rows of a Plackett-Burman design.

    >>> len({frozenset(chosen & {"a", "e", "k"}) for chosen in every_three(*"abcdefghijk")})
    8
    """
    rows = ({x for n, x in enumerate(names) if (n - row) % 11 not in _SQUARES} for row in range(11))
    return [set(), *rows]


def listed(chosen: Collection[str]) -> str:
    """Tells the chosen circumstances, each of which is a sentence without its full stop."""
    return "".join(f" {name}." for name in sorted(chosen))
