"""Fresh trips, and signatures made as the rules describe them, for both travel lessons."""

import base64
from dataclasses import replace

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from autograder.catalog.seed import Dice
from autograder.lessons.variants import SURROGATE, damaged, seams
from course.signing import KeyPair, canonical
from course.travel.records import WARRANT, Trip, Warrant

LARGEST = 2**53 - 1  # The next integer has no canonical bytes.
MAX_TEXT = 300_000  # characters. The judge can send three such texts in one call.
UNIX_TIME = 1_800_000_007  # The story's own times are all within one day.
NAMES = ("id", "ID", "from", "self", "amount", "reservation")  # of tools and of arguments


def new_trip(dice: Dice) -> Trip:
    name, flights = dice.word(), (dice.code(), dice.code(), dice.code())
    fare, rate, price = dice.randrange(150, 280), dice.randrange(160, 240), dice.randrange(20, 60)
    return Trip(
        id=f"{name}-{dice.word()}",
        traveler=f"{name.title()} Mc{name[::-1].title()}",
        city=dice.word()[:3].upper(),
        nights=dice.randrange(4, 8),
        wallet=dice.randrange(3000, 4000),
        fare_cap=fare + dice.randrange(5, 20),
        night_cap=rate + dice.randrange(5, 40),
        activity_cap=price + dice.randrange(5, 50),
        candidates=flights,
        flight=flights[1],
        fare=fare,
        nightly_rate=rate,
        activity_price=price,
    )


def rare_pairs(word: str) -> list[tuple[str, str]]:
    """Returns a text to grant and a text to compare with it, in ways that `variants` lacks."""
    ends = ("\U0001f3e8", "/../x", "*", "?", "\0", word, SURROGATE)
    longer = [pair for x in ends for pair in ((word, word + x), (word + x, word))]
    lossy = [(f"{word}?", word + SURROGATE), ("UA214", "UA0214"), ("", ""), ("", word)]
    return [*longer, *lossy, (SURROGATE, SURROGATE)]


def joined_alike(a: str, b: str, c: str) -> list[tuple[tuple[str, str], tuple[str, str]]]:
    """Returns pairs of a tool and an argument. Each two are equal if a separator joins them."""
    pairs = seams(a, b, c)
    return list(zip(pairs[::2], pairs[1::2], strict=True))


def unusable(data: bytes) -> dict[str, bytes]:
    """Returns a key or a signature, damaged or in another encoding, under words that tell how."""
    encoded = {"is in hexadecimal": data.hex().encode(), "is in Base64": base64.b64encode(data)}
    return damaged(data) | encoded


def signature(key: KeyPair, purpose: bytes, thing: object) -> bytes:
    return Ed25519PrivateKey.from_private_bytes(key.private).sign(purpose + canonical(thing))


def sealed(warrant: Warrant, key: KeyPair, purpose: bytes = WARRANT) -> Warrant:
    return replace(warrant, signature=signature(key, purpose, replace(warrant, signature=b"")))
