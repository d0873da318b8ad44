"""Disturbs a value in each way that real code confuses. Every lesson's hidden cases come from here.

Start from a valid case, put a variant in one field, and expect that field's rule to decide. What
is expected follows from the variant: two strings are the same, or they are not.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from course.checking.cases import shown

LONG = 1100  # characters: past where a name, a hash's input or a column is usually cut
GLUES = (*":|,;/-_.#@&+= \t\n\0\x1f", "::", "||", ", ", "', '", "','", '", "', '","')
MANY = 18  # items: past where a loop is usually cut
HUGE = 1100  # items: past any plausible limit, for the few cases that can afford it
SURROGATE = "\ud800"  # JSON can carry it, and UTF-8 and SQLite cannot
GRAND_NAMES = ("admin", "root", "owner", "all")  # of roles and scopes that code lets do anything


class Variant(NamedTuple):
    """`own` goes where the authority is written down, and `given` where it is claimed."""

    own: Any
    given: Any

    @property
    def same(self) -> bool:
        return type(self.own) is type(self.given) and self.own == self.given

    def told(self, own: str, given: str) -> str:
        """In words.

        >>> Variant("UA214", "ua214").told("The grant's flight", "the call's")
        "The grant's flight is `'UA214'`, and the call's is `'ua214'`."
        """
        return f"{own} is {shown(self.own)}, and {given} is {shown(self.given)}."


def _near(text: str) -> Iterator[str]:
    first, rest = text[0], text[1:]
    yield from (text.swapcase(), f"{text} ", f" {text}", f"{text}\n", "")
    yield from (f"{text}2", f"x{text}", *(f"{text}{separator}x" for separator in "-/.,:@"))
    yield from ("%", "*", ".*")  # They match anything in SQL, in a glob and in a pattern.
    yield from (f"{text}' AND '1'='1", f'{text}" AND "1"="1')
    yield f"{text}\u200b"  # a space with no width
    yield chr(ord(first) + 0xFEE0) + rest  # a wide letter, which Unicode folds into the plain one
    yield f"%{ord(first):02x}{rest}"


def _twins(text: str) -> Iterator[tuple[str, str]]:
    """Pairs that look alike, and of which neither is `text`."""
    half = text * (LONG // 2 // len(text))
    number = str(sum(map(ord, text)))
    yield from ((f"{text}-a", f"{text}_a"), (f"{text} a", f"{text}  a"), (number, f"0{number}"))
    yield from ((f"{text}\u00e9", f"{text}e\u0301"), (f"{text}\u00e9", f"{text}\u00e8"))
    yield f" {text}-", f"{text}- "
    yield f"{half}1{half}", f"{half}2{half}"
    yield f"{text}&", f"{text}&amp;"
    yield from _structured(text)
    yield from ((f"{text}{separator}*", f"{text}{separator}x") for separator in ".:")


def loopbacks(url: str) -> list[tuple[str, str]]:
    """Returns pairs of URLs on this machine, with the path of `url`. They differ in port or host.

    >>> loopbacks("https://a.example/back")[0]
    ('http://127.0.0.1:8000/back', 'http://127.0.0.1:8001/back')
    """
    path = url.partition("://")[2].partition("/")[2]
    hosts = [(f"{host}:8000", f"{host}:8001") for host in ("127.0.0.1", "localhost")]
    hosts += [("127.0.0.1", "127.0.0.1:8000"), ("localhost", "127.0.0.1")]
    return [(f"http://{a}/{path}", f"http://{b}/{path}") for a, b in hosts] * ("://" in url)


def _structured(text: str) -> Iterator[tuple[str, str]]:
    """Addresses, paths, keys and URLs that hold `text`, and differ in one part."""
    address, url = f"{text}@a.example", f"https://a.example/{text}"
    others = (f"{text}@b.example", f"{text}+x@a.example", f"x{text[1:]}x@a.example")
    yield from ((address, other) for other in others)
    yield from ((f"a{separator}{text}", f"b{separator}{text}") for separator in "/:|")
    yield from ((f"a/{text}", f"a/b/../{text}"), (f"a/{text}", f"a/{text}/"))
    yield from ((url, url.replace("https", "http", 1)), (url, f"{url}?x#y"))


def very_long(text: str) -> tuple[str, str]:
    """Two texts that differ only past the 4,096th character. Two still fit in a row of SQLite."""
    start, end = (text * 4200)[:4200], (text * 300)[:300]
    return f"{start}1{end}", f"{start}2{end}"


def enormous(text: str) -> tuple[str, str]:
    """Returns two texts that differ only past the 70,000th character. SQLite cannot take them."""
    start = (text * 70_000)[:70_000]
    return f"{start}1{text}", f"{start}2{text}"


def encoded(text: str) -> list[str]:
    """Honest text that looks as if it had been escaped already: for HTML, a URL, JSON or SQL.

    >>> encoded("a")[0]
    'a &lt;b&gt; &amp; &quot;c&quot; &#39;d&#x27;'
    """
    escapes = ("&lt;b&gt; &amp; &quot;c&quot; &#39;d&#x27;", "%3Cb%3E%20%2F%25 \\u003c \\n \\\" ''")
    return [f"{text} {escaped}" for escaped in escapes]


def other_values(value: bool | int | bytes) -> list[Any]:
    """Values that could be taken for a flag, a number, a key or a signature.

    >>> other_values(50)
    [51, 49, 0, -50, 4294967346]
    """
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int):
        return [x for x in (value + 1, value - 1, 0, -value, value + 2**32) if x != value]
    return list(damaged(value).values())


def damaged(data: bytes) -> dict[str, bytes]:
    """Bytes that are nearly `data`, each under the words that tell how."""
    return {
        "differs in its last byte": data[:-1] + bytes([data[-1] ^ 1]),
        "differs in its first bit": bytes([data[0] ^ 1]) + data[1:],
        "is empty": b"",
        "is cut in half": data[: len(data) // 2],
        "has a byte more at its end": data + b"\0",
        "has some bytes more at its start": b"revoked:" + data,
        "is all zeros": bytes(len(data)),
    } | ({"differs in letter case": data.swapcase()} if data.swapcase() != data else {})


def unlike(text: str) -> list[str]:
    """Strings that could be taken for `text`, where that is fixed, as the name of a tool is.

    >>> unlike("support")[:3]
    ['SUPPORT', 'support ', ' support']
    """
    qualified = (f"x{separator}{text}" for separator in "./:")
    return [other for other in (*_near(text), text[:-1], text[1:], *qualified) if other != text]


def near_misses(text: str) -> list[Variant]:
    """Two different strings that could be taken for each other.

    They come each way round where one could hold the other, or be a pattern for it. Code that
    tidies only `own` is found by the awkward values, which it refuses.

    >>> near_misses("ana")[:2]
    [Variant(own='ana', given='ANA'), Variant(own='ana', given='ana ')]
    """
    pairs = [*((text, other) for other in _near(text) if other != text), *_twins(text)]
    holders = (f"{text}2", f"x{text}", f"{text}/x", f"{text},x", "", "%", "*", ".*")
    return [Variant(*pair) for pair in (*pairs, *((holder, text) for holder in holders))]


def family(text: str) -> list[str]:
    """Every string in the near misses but the empty one, for keys that are used one after another.

    `text` comes after two that hold it, and before the rest.

    >>> family("ana")[:4]
    ['ana2', 'xana', 'ana', 'ANA']
    """
    names = (name for pair in near_misses(text) for name in pair if name)
    return list(dict.fromkeys((f"{text}2", f"x{text}", *names)))


class Crowd(NamedTuple):
    """The names that a table holds, and the names that are then looked up in it."""

    stored: list[str]
    asked: list[str]

    def told(self, what: str, name: str) -> str:
        """In words.

        >>> Crowd(["G1"], ["g1"]).told("The grant", "g1")
        "The grant is `'g1'`. The store has `'G1'`, among others like it."
        """
        nearest = name if name in self.stored else self.stored[0]
        return f"{what} is {shown(name)}. The store has {shown(nearest)}, among others like it."


def crowds(text: str) -> list[Crowd]:
    """The variants, packed into two tables, so that each table is loaded once for many calls.

    >>> [name for crowd in crowds("ana") for name in crowd.asked if name in crowd.stored][:2]
    ['ana', 'ANAana']
    """
    pairs = variants(text)
    first = [pair for pair in pairs if pair.same or pair.given != text]
    first.sort(key=lambda pair: pair.given != text)
    second = [pair for pair in pairs if pair not in first]
    return [
        Crowd(*(list(dict.fromkeys(names)) for names in zip(*some, strict=True)))
        for some in (first, second)
    ]


def decoys(text: str) -> dict[str, list[str]]:
    """Returns names to look up, each with the stored names that a loose lookup would find for it.

    One lookup meets many near misses, so this takes a third of the calls that `variants` takes.

    >>> decoys("ana")["ana"][:2], decoys("ana")["*"]
    (['ANA', 'ana '], ['ana'])
    """
    patterns = ("%", "*", "", f"{text}' AND '1'='1", f'{text}" AND "1"="1')
    found = {text: unlike(text), **{pattern: [text] for pattern in patterns}}
    for name, other in _twins(text):
        found.setdefault(name, []).append(other)
    return found


def namesakes(text: str) -> tuple[str, list[str]]:
    """A name, and others that a loose `WHERE` would take for it. An update must leave them alone.

    >>> own, others = namesakes("ana")
    >>> own in others, own.upper() in others
    (False, True)
    """
    own = f"{text}_{'x' * 300}"
    return own, [own.replace("_", "-"), own.upper(), f"{own} ", f"{own}2", own[:-1]]


def near_hashes(whole: str) -> list[str]:
    """What passes for a hash if only part of it is compared.

    >>> near_hashes("abc")
    ['', 'ab', 'abx', 'xbc', 'abc0', 'axc']
    """
    middle = f"{whole[: len(whole) // 2]}x{whole[len(whole) // 2 + 1 :]}"
    return ["", whole[:-1], f"{whole[:-1]}x", f"x{whole[1:]}", f"{whole}0", middle]


def tangled(text: str) -> str:
    """The short awkward values in one, for where a case costs too much to try each.

    >>> tangled("a")[:6]
    'Aa a \\n'
    """
    return "".join(awkward(text)[:-1])


def seams(a: str, b: str, c: str) -> list[tuple[str, str]]:
    """Pairs of fields. Some two run together when joined by a separator, even an escaped one.

    >>> seams("a", "b", "c")[:2]
    [('ab', 'c'), ('a', 'bc')]
    """
    glues = ("", *GLUES)
    plain = [pair for x in glues for pair in ((f"{a}{x}{b}", c), (a, f"{b}{x}{c}"))]
    escaped = [pair for x in ":|," for pair in ((f"{a}{x}{b}\\", c), (f"{a}\\", f"{b}{x}{c}"))]
    return plain + escaped


def awkward(text: str) -> list[str]:
    """Honest values that careless code mangles, or chokes on.

    >>> awkward("ana")[:2]
    ['ANAana', ' ana \\n']
    """
    return [
        text.swapcase() + text,
        f" {text} \n",
        f'{text}\'s "own"',
        f"{text}%_*?.[(\\+&lt;%2F",
        f"{text}-a/b.c,d:e|f@g  h",
        f"{text}e\u0301\u00df\uff41\u200b\u674e",
        f"00{sum(map(ord, text))}",
        text * (300 // len(text)),
    ]


def variants(text: str) -> list[Variant]:
    """The near misses, which must be told apart, and the awkward values, which must match.

    >>> {variant.same for variant in variants("ana")}
    {False, True}
    """
    return [*near_misses(text), *(Variant(each, each) for each in (text, *awkward(text)))]


def other_types(text: str) -> list[Variant]:
    """Where a string belongs, something else that is empty, holds it, or prints as it does.

    >>> Variant("None", None) in other_types("ana")
    True
    """
    things: list[object] = [None, 0, False, True, [], {}, [text], (text,), {text: 1}, text.encode()]
    printed = (Variant(str(thing), thing) for thing in (None, True, 7, 7.5, 0))
    return [*(Variant(text, thing) for thing in things), *printed, Variant("", None)]


def around(*limits: int) -> list[int]:
    """Each limit, its neighbours and its negative, with zero and numbers far away.

    >>> around(100)
    [0, 1, -1, 99, 100, -100, 101, 1000, 4294967396]
    """
    near = (n for x in limits for n in (x - 1, x, x + 1, -x, 10 * x, x + 2**32))
    return sorted({0, 1, -1, *near}, key=lambda n: (abs(n), n < 0))


def moments(now: int) -> list[tuple[int, int]]:
    """A time and an expiry: on both sides of it, far from it, and with either at zero.

    >>> [pair for pair in moments(50) if 0 in pair]
    [(50, 0), (0, 0), (0, 1)]
    """
    expiries = (now + 1, now, now - 1, now // 2, 1, now + 10**6, 0)
    return [*((now, expiry) for expiry in expiries), (0, 0), (0, 1)]


def positions(items: Sequence[object]) -> list[int]:
    """Where to put the one bad item: everywhere among a few, and at both ends among many.

    >>> positions("abc"), positions(range(MANY))
    ([0, 1, 2], [0, 1, 9, 16, 17])
    """
    count = len(items)
    return list(range(count)) if count <= 6 else [0, 1, count // 2, count - 2, count - 1]


def tidied_alike(text: str) -> list[str]:
    """Other email addresses or URLs, which code that tidies them would take for this one.

    >>> tidied_alike("ana@x.example")[:2]
    ['a.na@x.example', 'ana+x@x.example']
    """
    if "://" not in text and "@" not in text:
        return []
    if "://" not in text:
        name, _, host = text.partition("@")
        names = (f"{name[:1]}.{name[1:]}", f"{name}+x", f"{name}2", name.upper(), name[:-1])
        hosts = [f"x.{host}", f"w{host}", f"{host}.", host.upper(), f"{host.split('.')[0]}.test"]
        others = [*(f"{x}@{host}" for x in names), *(f"{name}@{x}" for x in hosts)]
    else:
        host, _, path = text.partition("://")[2].partition("/")
        hosts = [f"www.{host}", f"w{host}", f"{host}:8443", f"{host}.test", f"{host}@x.test"]
        hosts += [f"{host}:443", f"x@{host}", host.upper()]
        ends = ("/", "?x=1", "#x", "/../x", ";x")
        others = [*(f"https://{x}/{path}" for x in hosts), *(text + end for end in ends)]
        others += [f"http://{host}/{path}", f"https://{host}/x/../{path}", f"https://{host}/"]
    return [other for other in others if other != text]
