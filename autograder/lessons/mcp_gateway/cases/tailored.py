"""Cases that are made from the literals in a learner's code, where `derive` makes none."""

import json
from collections.abc import Callable, Iterable, Iterator

from autograder.lessons.literals import Literals, from_literals, literals_of
from autograder.lessons.mcp_gateway.cases.cast import new_cast
from course.checking.answers import Answers
from course.checking.checks import Check
from course.checking.specs import Case, Spec, each_alone, together
from course.customers.checks.auditing import specs
from course.customers.checks.cast import encode
from course.customers.checks.enforcement import verify_spec
from course.customers.checks.publishing import Step, Witness
from course.customers.records import MAX_TTL, PUBLIC, READ, Entry, Request

MAX_ITEMS, MAX_CHARACTERS, MAX_DEPTH = 4200, 300_000, 70
# A whole conversation must fit in one message to the judge, and has each result twice.
MAX_ENTRIES, MAX_TEXT = 1030, 102_500


def _singly(make: Callable[[Literals], Iterable[Case]], function: str, key: str) -> list[Check]:
    """A case that the solution fails is then dropped alone, without the others of its rule."""
    return from_literals(lambda own: each_alone(*make(own)), function, key)


def tokens() -> list[Check]:
    cast = new_cast("tokens")
    spec, token = verify_spec(cast), cast.token()

    def mangled(own: Literals) -> Iterator[Case]:
        texts = (x for word in own.words for x in (word + token, f"{word} {token}", word))
        yield from (spec.refused("malformed", {"text": text}) for text in texts)
        # The solution tries this case first, so it is dropped if PyJWT itself cannot handle it.
        deep = {"text": f"{encode(b'[' * 100_000)}.e30.AAAA"}
        yield spec.refused("malformed", deep, "Its header is a very deeply nested list.")

    def flood(own: Literals) -> list[Check]:
        """Fills any cache, and then changes the signing key."""
        ids = [{"payload.jti": f"T{number}"} for number in range(own.size(1, MAX_ITEMS))]
        rekeyed = [x | {"keys.signing": cast.keys.signing[::-1]} for x in (ids[0], ids[-1])]
        cases = [spec.allowed("genuine", x) for x in ids]
        cases += [spec.refused("signature", x) for x in rekeyed]
        return [together("verify.signature", cases)]

    return _singly(mangled, "verify", "malformed") + from_literals(flood, "verify", "signature")


def scopes(spec: Spec, key: str, given: str) -> list[Check]:
    """Returns a check in which the dictionary at `given` lacks or changes an entry of the scope."""

    def make(own: Literals) -> Iterator[Case]:
        for a, b in Literals(twins=own.twins).pairs("a"):
            yield spec.refused(key, {"payload.scope.customer_id": a, f"{given}.customer_id": b})
        for word in own.words:
            yield spec.refused(key, {"payload.scope": {word: "x"}})
            yield spec.refused(key, {"payload.scope": {"field": word}})

    return _singly(make, spec.function, key)


def entries() -> list[Check]:
    cast = new_cast("events")
    (read, worker, _), token = specs(cast), cast.token()

    def details(own: Literals) -> Iterator[Case]:
        # A learner's own pattern for tokens may be a little wider than ours.
        texts = [x for x in own.texts("harmless-words") if "yJ" not in x]
        for text in (*(x for x in own.words if x in texts), " ".join(texts)):
            yield worker.allowed("details", {"sent.worker": text, "sent.scope": {text: text}})
            yield read.allowed("details", {"sent.arguments": {"field": text, "value": text}})
        yield read.allowed("details", {"sent.arguments.value": "x" * own.size(1, MAX_CHARACTERS)})

    def secrets(own: Literals) -> Iterator[Case]:
        for word in (x for x in own.words if x not in PUBLIC):
            sent = dict.fromkeys((word, f"{word}x", f"x{word}"), cast.keys.operator)
            yield read.allowed("secrets", {"sent": read.valid.sent | sent}, f"`{word}` is a key.")

    def pasted(own: Literals) -> Iterator[Case]:
        deep: object = token
        for _ in range(own.size(1, MAX_DEPTH)):
            deep = [deep]
        for value in (deep, [token] * own.size(1, MAX_ITEMS)):
            yield read.allowed("pasted", {"sent.arguments": value}, "Lists contain tokens.")
        for x in own.words:
            note = f"A token is pasted beside `{x!r}`."
            yield read.allowed("pasted", {"sent.arguments": {x: token, "y": f"{x} {token}"}}, note)

    return [x for make in (details, secrets, pasted) for x in _singly(make, "audit", make.__name__)]


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def calls(answers: Answers, gateway: Witness) -> list[Step]:
    """Makes the log longer than any number in the server's code. Returns calls with its words."""
    own = literals_of(answers, "build_server")
    own = own._replace(numbers=tuple(x for x in own.numbers if abs(x - MAX_TTL) > 1))
    count, length = own.size(0, MAX_ENTRIES), own.size(0, MAX_TEXT)
    details = ("x" * length, *map(str, range(count)))
    gateway.log.entries += [Entry(0, "ATTEMPT", "", "", x) for x in details]

    def steps(case: str, text: str, names: Iterable[str], tools: list[str]) -> list[Step]:
        values = dict.fromkeys(("customer_id", "field", "value", *names), text)
        terms = dict.fromkeys(("worker", "parent_token", "operator_key"), text)
        ask = {**terms, "tools": tools, "scope": values, "ttl_seconds": 60}
        call: dict[str, object] = {"token": text, "tool": READ, "arguments": values}
        requests = Request("delegate_capability", ask), Request("invoke_tool", call)
        return [Step(case, request) for request in requests]

    # The SDK itself converts text that is JSON.
    words = [x for x in (*own.words, *Literals(twins=own.twins).texts("a")) if not _is_json(x)]
    large = steps("The arguments are large.", "x" * length, (), [READ]) if length else []
    many = (
        steps("They have many items.", "x", map(str, range(count)), [READ] * count) if count else []
    )
    return [
        *large,
        *many,
        *(s for x in words for s in steps(f"Each text is `{x!r}`.", x, [x], [READ])),
    ]
