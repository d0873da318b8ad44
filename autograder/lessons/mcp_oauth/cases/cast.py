"""Fresh people, records, URLs and keys, and the form of a scope."""

from autograder.catalog.seed import Dice
from course.mcp_oauth.records import NEEDS, Record, Settings
from course.mcp_oauth.world.story import SETTINGS, Cast


def is_scope(text: str) -> bool:
    """Returns whether RFC 6749 allows this scope, which has no space, quote or backslash."""
    return bool(text) and all("!" <= c <= "~" and c not in '"\\' for c in text)


def fresh_cast(dice: Dice) -> Cast:
    host = f"{dice.word()}.example"
    urls = (
        f"https://login.{host}/{dice.word()}",
        f"https://{host}/{dice.word()}",
        f"https://api.{host}",
    )
    hers, his = (Record(dice.code(), dice.word(), f"Note {dice.word()}") for _ in range(2))
    return Cast(hers, his, dice.word(), dice.word(), Settings(*urls, NEEDS, SETTINGS.profile))
