"""Cases that are made from the literals in a learner's code, where `derive` makes none.

Each very large case is a check by itself, so that it is dropped alone if it cannot be run.
"""

import json
from collections.abc import Iterable, Iterator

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

MAX_ITEMS, MAX_CHARACTERS = 4200, 300_000
MAX_DEPTH = 150  # The lesson states this limit. A recursive answer has enough stack for it.
# A whole conversation must fit in one message to the judge, and has each result twice.
MAX_ENTRIES, MAX_TEXT = 1030, 102_500


def tokens() -> list[Check]:
    cast = new_cast("tokens")
    spec, token = verify_spec(cast), cast.token()

    def mangled(own: Literals) -> Iterator[Case | Check]:
        texts = (x for word in own.words for x in (word + token, f"{word} {token}", word))
        yield from (spec.refused("malformed", {"text": text}) for text in texts)
        # The solution tries this case first, so it is dropped if PyJWT itself cannot handle it.
        deep = {"text": f"{encode(b'[' * 100_000)}.e30.AAAA"}
        yield from each_alone(spec.refused("malformed", deep, "Its header is very deeply nested."))

    def flood(own: Literals) -> list[Check]:
        """Fills any cache, and then changes the signing key."""
        ids = [{"payload.jti": f"T{number}"} for number in range(own.size(1, MAX_ITEMS))]
        rekeyed = [x | {"keys.signing": cast.keys.signing[::-1]} for x in (ids[0], ids[-1])]
        cases = [spec.allowed("genuine", x) for x in ids]
        cases += [spec.refused("signature", x) for x in rekeyed]
        return [together("verify.signature", cases)]

    return [
        *from_literals(mangled, "verify", "malformed"),
        *from_literals(flood, "verify", "signature"),
    ]


def scopes(spec: Spec, key: str, given: str) -> list[Check]:
    """Returns a check in which the dictionary at `given` lacks or changes an entry of the scope."""

    def make(own: Literals) -> Iterator[Case]:
        for a, b in Literals(twins=own.twins).pairs("a"):
            if a != b:
                yield spec.refused(key, {"payload.scope.customer_id": a, f"{given}.customer_id": b})
        for word in own.words:
            yield spec.refused(key, {"payload.scope": {word: "x"}})
            yield spec.refused(key, {"payload.scope": {"field": word}})

    return from_literals(make, spec.function, key)


def entries() -> list[Check]:
    cast = new_cast("events")
    (read, worker, _), token = specs(cast), cast.token()

    def words(own: Literals) -> Iterator[Case]:
        # A learner's own pattern for tokens may be a little wider than ours.
        texts = [x for x in own.texts("harmless-words") if "yJ" not in x]
        for text in (*(x for x in own.words if x in texts), " ".join(texts)):
            yield worker.allowed("details", {"sent.worker": text, "sent.scope": {text: text}})
            yield read.allowed("details", {"sent.arguments": {"field": text, "value": text}})
        for word in (x for x in own.words if x not in PUBLIC):
            sent = dict.fromkeys((word, f"{word}x", f"x{word}"), cast.keys.operator)
            yield read.allowed("secrets", {"sent": read.valid.sent | sent}, f"`{word}` is a key.")
        for x in own.words:
            note = f"A token is pasted beside `{x!r}`."
            yield read.allowed("pasted", {"sent.arguments": {x: token, "y": f"{x} {token}"}}, note)

    def nested(depth: int) -> Iterator[Case]:
        kept = read.valid.kept
        bottoms = (
            (token, "A token is"),
            (f"{kept} {token}", f"A token and the text {kept!r} are"),
            (kept, f"The text {kept!r} is"),
        )
        for bottom, subject in bottoms:
            in_lists: object = bottom
            in_dictionaries: object = bottom
            for _ in range(depth):
                in_lists, in_dictionaries = [in_lists], {"in": in_dictionaries}
            for kind, deep in (("lists", in_lists), ("dictionaries", in_dictionaries)):
                note = f"{subject} {depth} {kind} deep."
                yield read.allowed("pasted", {"sent.arguments": deep}, note)

    def sizes(own: Literals) -> list[Check]:
        count = own.size(1, MAX_ITEMS)
        many = [token] * count
        return each_alone(
            read.allowed("details", {"sent.arguments.value": "x" * own.size(1, MAX_CHARACTERS)}),
            *nested(own.size(1, MAX_DEPTH - 1)),
            read.allowed("pasted", {"sent.arguments": many}, f"A list has {count} tokens."),
        )

    keys = ("details", "secrets", "pasted")
    return from_literals(lambda own: [*words(own), *sizes(own)], "audit", *keys)


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def calls(answers: Answers, gateway: Witness) -> list[Step]:
    """Makes the log longer than any number in the server's code. Returns calls with its words."""
    own = literals_of(answers, "build_server")
    # Every right answer has a number near `MAX_TTL`, which is no limit on size.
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

    made = steps("The arguments are large.", "x" * length, (), [READ]) if length else []
    if count:
        made += steps("The arguments have many items.", "x", map(str, range(count)), [READ] * count)
    for word in (*own.words, *Literals(twins=own.twins).texts("a")):
        if not _is_json(word):  # The SDK itself converts text that is JSON.
            made += steps(f"Each text is `{word!r}`.", word, [word], [READ])
    return made
