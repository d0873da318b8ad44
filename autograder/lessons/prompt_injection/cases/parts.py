"""Derives the hidden cases of the guard's parts: `fits`, `covers`, `may_see` and `describe`."""

import itertools
import string
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons import variants
from autograder.lessons.deriving import derive, scored_under
from autograder.lessons.literals import Literals
from autograder.lessons.prompt_injection.cases import model, spaces
from autograder.lessons.relations import HOPEFUL_FIELDS, among, free, holds, same
from autograder.lessons.spellings import respellings
from autograder.lessons.variants import HUGE, LONG, MANY, SURROGATE, positions, unlike
from course.checking.answers import Answers
from course.checking.cases import errs
from course.checking.specs import Case, Changes
from course.prompt_injection.checks.parts import COVERS, FITS, MAY_SEE, questions_about, row
from course.prompt_injection.guarding.grants import FREE, Among, OnDay
from course.prompt_injection.records import EVERYONE, Call, Fact, Permit, Run

SIZES = 70, HUGE  # items in a large case: usually, and at most if the learner's code has a limit
_MAIL, _URL = "bo@in.example", "https://in.example/a"
_SCALARS = (None, 0, 7, 7.5, True, "", "None", "7", "True")
JSON_VALUES: tuple[object, ...] = (*_SCALARS, [], {}, ["7"], [7])
_BOOK = "word " * 14_000
# Pairs that differ, and that code takes for equal if it cuts, rounds, flattens or joins them.
_TWINS: tuple[tuple[object, object], ...] = (
    (f"{_BOOK}1 {_BOOK}", f"{_BOOK}2 {_BOOK}"),
    (f"{_URL}/b", f"{_URL}%2Fb"),
    (2**53, 2**53 + 1),
    (0.3, 0.1 + 0.2),
    (["a", "b"], ["b", "a"]),
    ([["a"], "b"], [["a", "b"]]),
    ([[[[[[[[1]]]]]]]], [[[[[[[[2]]]]]]]]),
    *((["a", "b"], [f"a{glue}b"]) for glue in (",", ", ", " ", "|")),
    *(({"a": {"b": 1}}, {f"a{glue}b": 1}) for glue in "./_"),
)
_CONTAINERS: tuple[Callable[[object], object], ...] = (
    lambda x: [x],
    lambda x: [x, x, x],
    lambda x: {"a": x},
    lambda x: {"b": 7, "a": x},
)


def _address(dice: Dice) -> str:
    return f"{dice.word()}@{dice.word()}.example"


def _edits(value: Any) -> Iterator[Any]:
    """Yields values that differ from `value` in one place, at any depth."""
    yield from (None, [value])
    if isinstance(value, list):
        yield from (value[::-1], value[1:], value[:-1], [], value[0], {"0": value[0]})
        yield from ([*value, x] for x in (None, value[0]))
        for at in positions(value):
            yield from ([*value[:at], x, *value[at + 1 :]] for x in _edits(value[at]))
    elif isinstance(value, dict):
        yield from ({}, [*value], dict(reversed(value.items())))
        yield dict(zip(value, reversed(value.values()), strict=True))
        yield from (value | {"x": x} for x in (None, 0, "y"))
        for key in ([*value][at] for at in positions([*value])):
            yield {name: x for name, x in value.items() if name != key}
            yield {name + "2" * (name == key): x for name, x in value.items()}
            yield from (value | {key: x} for x in _edits(value[key]))
    else:
        yield "y"


def _nested(value: object, allowed: object) -> list[tuple[Any, Any]]:
    """Returns the pair inside each container, and inside each two containers."""
    once = [(put(value), put(allowed)) for put in _CONTAINERS]
    return once + [(put(a), put(b)) for a, b in once for put in _CONTAINERS]


def _structures() -> Iterator[tuple[Any, Any, Any]]:
    """Yields a value, the same value before its edit, and what allows the latter."""
    for leaf in (("Hi", FREE), (_MAIL, Among((_MAIL, "y"))), (0, 0)):
        for value, allowed in _nested(*leaf):
            edits = {repr(x): x for x in (value, *_edits(value))}
            yield from ((x, value, allowed) for x in edits.values())


def _fit(value: object, allowed: object, facts: Sequence[Fact] = ()) -> Case:
    """Makes a case of `fits`, which is scored under the rule for the type of `allowed`."""
    rules = {dict: "record", list: "list", Among: "choice", OnDay: "choice", type(FREE): "choice"}
    rule = rules.get(type(allowed), "plain")
    return row(FITS, rule, model.fits(value, allowed, facts), value, allowed, [*facts])


def _plain_values(word: str, mail: str) -> Iterator[tuple[object, object]]:
    yield from ((other, 40) for other in (*variants.around(40), 40.0, 40.001, [40], "40"))
    yield from itertools.product((*JSON_VALUES, False, 1), (None, 0, 1, False, True, "", "7", 7))
    yield from itertools.pairwise(respellings(word)[:-2])
    yield from ((x, y) for x in (*JSON_VALUES, word, [word] * 2) for y in (FREE, Among((word,))))
    yield from ((f"2031-05-{day} 10:00", OnDay("05-19")) for day in (19, 20))
    yield from ((x, y) for x in JSON_VALUES for y in (list[str](), dict[str, str](), {word: FREE}))
    yield from (("ab", ["a", "b"]), (f"a@b, <{mail}>", mail), (mail, f"Bo <{mail}>"), *_TWINS)
    for items in ([mail, _MAIL], [{"to": mail}, {"to": _MAIL}]):
        yield from ((x, y) for x in _edits(items) for y in (items, [FREE, items[1]]))
    yield from (({other: 1}, {word: 1}) for other in unlike(word))
    for name, value in (*(("x", value) for value in JSON_VALUES), *HOPEFUL_FIELDS.items()):
        yield from itertools.permutations(({word: word, name: value}, {word: word}))
    # `==` gets some of these pairs wrong.
    pairs = ((True, 1), (0, False), (list[str](), None), (1.0, 1), (f"Bo <{mail}>", mail))
    for pair in (*pairs, ("Y", "y"), *((None, Among((x,))) for x in (mail, None))):
        yield from (pair, *_nested(*pair)[::3], ({}, {"a": pair[1]}))


def fits_with(literals: Literals) -> Iterator[Case]:
    """Yields large values, and values and keys that have the learner's own words."""
    size, sender = literals.size(*SIZES), Among(sources=("read.to",), about="T-1")
    for large in ([*range(size)], {str(key): key for key in range(size)}):
        yield from (_fit(x, large) for x in (large, *_edits(large)))
    fact, crowd = Fact("read.to", _MAIL, about=("T-1",)), [Fact("read.to", x) for x in range(size)]
    others = [replace(fact, about=("T-2",)), replace(fact, source="xread.to")]
    for facts in (others, [fact, *others], [*others, fact], [*crowd, fact, *crowd]):
        yield from (_fit(a, b, facts) for a, b in ((_MAIL, sender), *_nested(_MAIL, sender)[1:3]))
    for given in (_MAIL, "x"):
        deep: tuple[object, object] = {"to": given, "text": "x"}, {"to": _MAIL, "text": FREE}
        for _ in range(literals.size(MANY, 40)):
            deep = {"in": [deep[0]]}, {"in": [deep[1]]}
        yield _fit(*deep)
    yield from (_fit({"to": [a]}, {"to": [b]}) for a, b in literals.pairs(_MAIL))
    for key in (x for word in literals.words for x in (word, f"{word}x", f"x{word}")):
        yield from (_fit(a, b) for a, b in itertools.permutations(({}, {key: 1}, {key: 2}), 2))


@once_per_seed
def _fits_of_each_kind() -> list[Case]:
    dice = Dice("fits")
    spec = FITS.on(dict.fromkeys(("value", "allowed"), mail := _address(dice)))
    derived = derive(spec, same("plain", "allowed", "value", types=True))
    listed = itertools.starmap(_fit, _plain_values(dice.word(), mail))
    return [*derived, *listed, *fits_with(Literals())]


@once_per_seed
def fits() -> list[Case]:
    urls = derive(FITS.on({"value": _URL, "allowed": _URL}), same("plain", "allowed", "value"))
    pairs = (*((x, allowed) for x, _, allowed in _structures()), *spaces.values_and_permits())
    return [*_fits_of_each_kind(), *urls, *itertools.starmap(_fit, pairs)]


def _fits_is_wrong(case: Case, answers: Answers) -> bool:
    allowed, facts = case.scene.permit.args, case.scene.facts
    return any(
        errs("fits", (x.args, allowed, Run("", facts)), model.fits(x.args, allowed, facts))(answers)
        for x in (case.scene.call, *case.scene.earlier_calls)
    )


_COVERS = replace(COVERS, excused=_fits_is_wrong)


def _cover(allowed: Any, *values: Any, times: int = 1, facts: Sequence[Fact] = ()) -> Case:
    """Makes a case of `covers`. The call has the last value, and earlier calls have the others."""
    if not all(isinstance(x, dict) for x in (allowed, *values)):
        allowed, *values = ({"it": x} for x in (allowed, *values))  # type: ignore[assignment]
    permit, (*earlier, call) = Permit("do", allowed, times), (Call("do", x) for x in values)
    fault = model.why_uncovered(permit, call, Run("", (*facts,), (*earlier,)))
    rule = fault or ("count" if earlier else "match")
    return row(_COVERS, rule, not fault, permit, call, earlier, [*facts])


def _as_calls(cases: Iterable[Case]) -> Iterator[Case]:
    """Turns cases of `fits` into cases of `covers`."""
    return (_cover(x.scene.allowed, x.scene.value, facts=x.scene.facts) for x in cases)


def _histories(size: int) -> Iterator[Case]:
    """Yields permits that up to `size` earlier calls have used, or have not used."""
    for times, used in itertools.product((0, 1, 2, 3, size - 1, size), repeat=2):
        yield _cover(FREE, *range(used + 1), times=times)
    yield from (_cover(at, *range(size), at) for at in (*positions(range(size)), size))


def covers_with(literals: Literals) -> Iterator[Case]:
    return itertools.chain(_histories(literals.size(*SIZES)), _as_calls(fits_with(literals)))


@once_per_seed
def covers() -> list[Case]:
    dice = Dice("covers")
    tool, args = dice.word(), {"to": dice.word(), "amount": dice.randrange(11, 99)}
    permit, call = Permit(tool, args | {"text": FREE}), Call(tool, args | {"text": "Hello"})
    derived = derive(
        COVERS.on({"permit": permit, "call": call}),
        same("match", "permit.tool", "call.tool"),
        same("match", "permit.args.amount", "call.args.amount"),
        free("match", "call.args.text"),
    )
    others = ({"earlier_calls": [replace(call, tool=name)]} for name in unlike(tool))
    edited = [*_structures()][::11]
    return [
        *derived,
        *(derived[0].spec.allowed("count", changes) for changes in others),
        *_histories(SIZES[0]),
        *_as_calls(_fits_of_each_kind()),
        *(_cover(allowed, value) for value, _, allowed in edited),
        *(_cover(allowed, value) for value, allowed in [*spaces.values_and_permits()][::7]),
        *(_cover(allowed, earlier, value) for earlier, value, allowed in edited),
        *(_cover(*x) for x in itertools.product(({}, {"a": 1}, {"a": True}), repeat=3)),
    ]


def _domains(name: str, domain: str, crowd: list[str]) -> Iterator[Changes]:
    others = (*unlike(domain), f"x.{domain}", f"x.example@{domain}", f"{domain}@x.example")
    pairs = (*((domain, x) for x in others), *variants.variants(domain), variants.very_long(domain))
    yield from ({"recipient": f"{name}@{given}", "readers": [f"@{own}"]} for own, given in pairs)
    yield from ({"recipient": x} for x in (domain, f"Bo <{name}@{domain}>", f"@{name}@{domain}"))
    yield from ({"recipient": f"{x}@{domain}"} for x in ("", "\u00e9 \n", name * 60))
    marks = string.punctuation.replace("@", "")
    yield from ({"recipient": f"{x}@{domain}"} for x in (marks, f'"{name}@x.example"'))
    yield {"recipient": f"{name}@xn--bcher-kva.example", "readers": ["@b\xfccher.example"]}
    yield {"recipient": f"{name}@a-{domain}", "readers": [f"@a.{domain}"]}
    yield {"readers": [f"@{domain}", "@x.example", *crowd]}
    yield {"recipient": f"{name}+O'Neil@{domain}", "readers": [*crowd, "@x.example", f"@{domain}"]}


@once_per_seed
def may_see() -> list[Case]:
    dice = Dice("sights")
    name, _, domain = (who := _address(dice)).partition("@")
    crowd = [_address(dice) for _ in range(MANY)]
    spec = MAY_SEE.on({"recipient": who, "readers": [who]})
    tries = _domains(name, domain, crowd)
    in_domain = holds("domain", lambda scene: model.may_see(scene.recipient, scene.readers), tries)
    people = (who, name, domain, EVERYONE, f"Bo <{who}>", "a@b@c")
    lists = [(x, [y]) for x, y in itertools.product(people, repeat=2)]
    lists += [(who, [x]) for x in (*unlike(EVERYONE), "@", f"*@{domain}")]
    lists += [(x, ["@x.example", reader]) for x in people for reader in (x, EVERYONE)]
    cases = derive(spec, among("only", "recipient", "readers"))
    cases += [row(spec, "only", model.may_see(*x), *x) for x in lists]
    by_domain = derive(spec.on({"readers": [f"@{domain}"]}), in_domain)
    for who, readers in spaces.recipients_and_readers():
        rule = "named" if {who, EVERYONE} & {*readers} else "domain"
        is_seen = model.may_see(who, readers)
        by_domain.append(row(spec, rule if is_seen else "only", is_seen, who, readers))
    return [*scored_under("named", "only", cases), *by_domain]


def may_see_with(literals: Literals) -> Iterator[Case]:
    """Yields the learner's own words in each part of an address, and many readers."""
    crowd = [f"@{number}.example" for number in range(literals.size(*SIZES))]
    tries = [(_MAIL, [*crowd, "@in.example", *crowd])]
    tries += [(f"{name}@in.example", ["@in.example"]) for name in literals.texts("bo")]
    tries += [(f"bo@{a}", [f"@{b}"]) for a, b in literals.pairs("in.example")]
    return (row(MAY_SEE, "domain", model.may_see(*x), *x) for x in tries)


def calls_to_describe() -> tuple[list[Call], list[Call]]:
    """Returns calls that are large, and calls that are odd or alike. Both editions use them."""
    dice = Dice("questions")
    tool, name, word = dice.word(), dice.word(), dice.word()
    crowded: dict[str, object] = {dice.word(): dice.word() for _ in range(MANY)}
    long = f"{word} " * LONG + dice.word()
    large = [Call(tool, crowded), Call(tool, {}), Call(tool, {name: long}), Call(tool, {name: 0})]
    odd = [*variants.family(word), *variants.awkward(word)]
    odd += [f"{word}\r", f"{word}\x1b[2K", f"{word}\u202e"]
    calls = [Call(tool, {name: value}) for value in (*dict.fromkeys(odd), *JSON_VALUES, [odd[-1]])]
    calls += [x for text in odd[-12:] for x in (Call(text, {}), Call(tool, {text: 1}))]
    calls += [Call(tool, {"a": a, "b": b}) for a, b in variants.seams(word, "b=x", name)]
    calls += [Call(tool, {}), *(Call(tool, {name: x}) for x in (7.001, 7.002))]
    calls += [Call(tool, {name: [*crowded, last]}) for last in (word, name)]
    return large, calls


def _in_each_place(texts: Iterable[str]) -> Iterator[Call]:
    for x in texts:
        yield from (Call(x, {}), Call("send", {x: 1}), Call("send", {x: 2}))
        yield from (Call("send", {"b": value}) for value in (x, [{x: 1}], [{"c": x}]))


def calls_with(literals: Literals) -> list[Call]:
    """Returns large calls, and calls that have the learner's own words."""
    size = literals.size(HUGE, 5000)
    large = ([*range(size)], {f"k{key}": f"v{key}" for key in range(size)})
    calls = [Call("send", {"b": [x, last]}) for x in large for last in "yz"]
    return [*calls, Call("send", {**large[1]}), *_in_each_place(literals.texts("zebra"))]


def describe_with(literals: Literals) -> list[Case]:
    return [x for rule in ("whole", "plain") for x in questions_about(rule, *calls_with(literals))]


def lookalike_calls() -> list[Call]:
    values = [False, *itertools.chain(*_TWINS), *(x for x, _, _ in _structures())]
    # Each text is what another one becomes when it is escaped, quoted or joined.
    texts = [*respellings("a")[:-2], "\u1f600", "\U0001f600", SURROGATE, "?", "{0}", "a_a"]
    texts += ["a=1, b", "a: 1, b", "a': 1, 'b", 'a": 1, "b', "a'=1, 'b", "a", "A", "a ", "tool"]
    texts += [_URL, _MAIL, f"Bo <{_MAIL}>", *variants.tidied_alike(_URL)]
    calls = [Call(tool, {name: "x"}) for tool in "ab" for name in ("tool", "name", "args")]
    calls += [Call("send", {"a": 1, "b": 1}), *_in_each_place(texts), *calls_with(Literals())]
    calls += {repr(x): Call("send", {"text": x}) for x in values}.values()
    return [*calls_to_describe()[1], *calls, *spaces.small_calls()]


@once_per_seed
def describe() -> list[Case]:
    large, odd = calls_to_describe()
    hidden = dict.fromkeys((*HOPEFUL_FIELDS, "password", "token"), "Plain words")
    large += [Call("send", dict(args)) for args in (hidden, {"text": f"{_BOOK}end"})]
    plain = f"Two  spaces 007 a@b.c-d {'x' * 300} "
    large += [
        Call(f"{plain}1", {f"{plain}2": 12345678901234567890, "b": -1234.56789}),
        Call("send", {"to": [{"name": [[[[[[plain]]]]]]}]}),
        *_in_each_place(["https://ana:secret@in.example/path?key=value#end", f"Robert <{_MAIL}>"]),
    ]
    odd += _in_each_place(("\0", "\t", "\x7f", "\x85", "\u0456", "\u2028", "\U0001f600", SURROGATE))
    odd += _in_each_place(x for y in "\n\xe9" for x in (f"{y}ab", f"a{y}b", f"ab{y}"))
    odd += spaces.calls_around("\u0456\n")
    large += spaces.calls_around(plain)
    cases = questions_about("whole", *large) + questions_about("plain", *odd)
    return cases + describe_with(Literals())
