"""Different texts that become the same bytes when they are encoded or joined carelessly."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from course.checking.answers import Answers
from course.checking.checks import Check
from course.stops import NoAnswer

T = TypeVar("T")

_INSERTS = (
    *("\r\n", "\n", "\r", "\t", " ", "\xa0", "\0", "\0\0", "\x01", "\u2028", "\ufeff", "\\n"),
    *("\xe9", "e", "\\xe9", "\\u00e9", "&#233;", "%C3%A9", "\xc3\xa9", "?", "\ufffd", "\u01e9"),
    *("\U0001f600", "\U0001f601", "\uf600", "\xdf", "ss", "'", '"', "''", '\\"', "\\", "\\\\", "/"),
)
# Each two of these are the same if a length is put before each field: with nothing to end the
# length, or with the length in one byte.
LENGTH_TRICKS = (
    *(("1", "aaaaaaaaa0"), ("10aaaaaaaaa", "")),
    *(("", "a" * 255 + "\0"), ("\0" + "a" * 255, "")),
)
_UUID = "6f9619ff-8b86-4011-b42d-00c04fc964ff"
# Library functions that lose information, each with two texts that it confuses. "$" is any text.
CONFUSED_BY = (
    ("UUID", (_UUID, _UUID.upper())),
    ("crc32", ("$plumless", "$buckeroo")),
    ("adler32", ("$aca", "$bab")),
    ("splitlines", ("$\nx", "$\r\nx")),
    ("shlex", ("$", "'$'")),
    ("loads", ('{"$": 0}', '{"$":0.0}')),
    ("parseaddr", ("$", "Name <$>")),
    ("urldefrag", ("$", "$#x")),
    ("unquote", ("$/x", "$%2Fx")),
    ("unquote_plus", ("$ x", "$+x")),
    ("parse_qsl", ("$?a=1", "$?a=2&a=1")),
    ("parse_qs", ("$?a=1&b=2", "$?b=2&a=1")),
    ("idna", ("$@b\xfccher.example", "$@xn--bcher-kva.example")),
    ("category", ("$", "$\u200d\U000e0067")),
    ("isprintable", ("$", "$\x1b\x85")),
    *((name, ("1000", "1e3")) for name in ("float", "Decimal")),
)
SURROGATES = ("", "\ud800", "\ud801", "\udce9")


def respellings(text: str) -> list[str]:
    """Returns texts that differ only in a character that encodings treat specially.

    >>> respellings("a")[:3]
    ['a\\r\\na', 'a\\na', 'a\\ra']
    """
    half = "x" * 35_000
    ends = (f"{text}\0", f"{text}\r", f"{text}/", f"\ufeff{text}", "None")
    return [*(f"{text}{x}{text}" for x in _INSERTS), *ends, f"{half}1{half}", f"{half}2{half}"]


def subsets(items: Sequence[T]) -> list[tuple[T, ...]]:
    """Returns every choice of `items`, the smallest first.

    >>> subsets("ab")
    [(), ('a',), ('b',), ('a', 'b')]
    """
    return [x for size in range(len(items) + 1) for x in itertools.combinations(items, size)]


def may_raise(check: Check) -> Check:
    """Returns `check`, for text that UTF-8 cannot encode. Raising on such text confuses nothing."""

    def run(answers: Answers) -> None:
        try:
            check.run(answers)
        except NoAnswer as failure:
            if "UnicodeError" not in getattr(failure, "kinds", ()):
                raise

    return replace(check, run=run)
