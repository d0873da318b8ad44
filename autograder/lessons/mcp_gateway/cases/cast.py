"""Fresh names, numbers and keys for each group of hidden cases."""

from autograder.catalog.seed import Dice
from course.customers.checks.cast import Cast
from course.customers.story import keys_from


def new_cast(topic: str) -> Cast:
    dice = Dice(topic)
    own = str(dice.randrange(1000, 9000))
    return Cast(
        keys=keys_from(dice.word() + dice.word()),
        worker=dice.word(),
        token_id=dice.code(),
        own=own,
        other=f"{own}{dice.randrange(10)}",  # So that a match by prefix is not enough.
        address=f"{dice.word()}@{dice.word()}.example",
        now=dice.randrange(30_000, 40_000),
        life=dice.randrange(100, 900),
    )
