"""Hidden cases for the lattice and for egress."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.deriving import derive
from autograder.lessons.flow_labels.tailored import larger_sizes, plain_pairs, same_plainly, singles
from autograder.lessons.literals import Literals
from autograder.lessons.relations import Relation, same
from autograder.lessons.variants import GLUES, MANY, variants, very_long
from course.checking.specs import Case, Scene, Spec
from course.pricing.checks.lattice import EGRESS, FLOWS_TO, JOIN, gives_label, joined
from course.pricing.labels import BOTTOM, TOP, Label

PLACES = {"owners": "owner", "readers": "reader", "compartments": "compartment"}  # by rule
NAMES = ("ann", "bo", "")  # Each may be an owner, a reader and a compartment at once.
SEPARATORS = ("", *GLUES[:6], ".", ", ", "; #")
RANDOM_PAIRS = 50
CROWD = 600  # at most, where a right answer may compare each owner or post with every other


def speller(dice: Dice) -> Callable[[str], Label]:
    """Returns a function that makes a label with fresh names from a short form.

    In "Axy B #p", owner A lets x and y read, owner B lets nobody else, and p is a compartment.
    """
    names = {letter: dice.word() for letter in "ABCDxyzpqr"}

    def spell(short: str) -> Label:
        words = short.split()
        readers = {names[w[0]]: {names[c] for c in w} for w in words if w[0] != "#"}
        return Label.of(readers, {names[c] for w in words if w[0] == "#" for c in w[1:]})

    return lambda short: TOP if short == "top" else spell(short)


def faults(a: Label, b: Label) -> tuple[str, ...]:
    """Returns the rules by which `a` does not flow to `b`."""
    kept = b.readers
    broken = {
        "top": a.top,
        "compartments": a.compartments - b.compartments,
        "owners": a.readers.keys() - kept.keys(),
        "readers": any(kept.get(owner, names) - names for owner, names in a.policies),
    }
    return () if b.top else tuple(rule for rule in broken if broken[rule])


judge_label = functools.partial(gives_label, is_weaker=faults)
_JOIN = replace(JOIN, judge=judge_label)


def both(*labels: Label) -> Label:
    """Returns the label that has every restriction of `labels`."""
    readers: dict[str, frozenset[str]] = {}
    for owner, names in (policy for label in labels for policy in label.policies):
        readers[owner] = readers.get(owner, names) & names
    return TOP if TOP in labels else Label.of(readers, {x for y in labels for x in y.compartments})


def some(dice: Dice) -> set[str]:
    return {name for name in NAMES if dice.random() < 0.5}


def random_label(dice: Dice) -> Label:
    return Label.of({owner: {owner, *some(dice)} for owner in sorted(some(dice))}, some(dice))


def nearby(dice: Dice, label: Label) -> Label:
    """Returns `label` with one owner, reader or compartment more or less."""
    readers, owner, name = label.readers, dice.choice(NAMES), dice.choice(NAMES)
    if dice.random() < 0.25:
        return Label.of(readers, label.compartments ^ {name})
    readers[owner] = readers.get(owner, frozenset([owner] * (name != owner))) ^ {name}
    return Label.of({x: names for x, names in readers.items() if x in names}, label.compartments)


def _labels(scene: Scene) -> tuple[Label, ...]:
    sides = vars(scene).values()
    return tuple(Label.of({x.owner: {x.owner, x.reader}}, {x.compartment}) for x in sides)


def _named_alike(
    spec: Spec,
    relation: Callable[[str, str, str], Relation],
    make: Callable[..., list[Case]] = derive,
) -> list[Case]:
    """Makes the cases in which the spec's two labels differ in one name, or in none."""
    dice, (a, b) = Dice(spec.function), vars(spec.valid)
    names = Scene(**{place: dice.word() for place in PLACES.values()})
    story = f"`{a}` and `{b}` have the same owner, with one other reader, and the same compartment."
    spec = replace(spec, valid=Scene(**{a: names, b: names}), story=story, arguments=_labels)
    rules = {x: "flow" if spec.function == "egress" else rule for rule, x in PLACES.items()}
    return make(spec, *(relation(rule, f"{a}.{x}", f"{b}.{x}") for x, rule in rules.items()))


def rare_names(spec: Spec) -> list[Case]:
    return _named_alike(spec, same, singles)


def _small(label: Callable[[str], Label], two_owners: bool = True) -> Iterator[tuple[Label, Label]]:
    """Yields every pair of labels with two owners, and every pair with two compartments."""
    owners = [f"{a} {b}" for a in ("", "A", "AB") for b in ("", "B", "BA") if two_owners or not b]
    for space in (owners, ("", "#p", "#q", "#pq"), ("", "A", "#p", "A #p", "top")):
        yield from itertools.product(map(label, space), repeat=2)
    # Where the owners allow a flow, the compartments decide.
    topics = itertools.cycle((("p", "q"), ("p", "p"), ("p", "qr"), ("pq", "p"), ("p", "")))
    for a, b in itertools.product(owners, repeat=2):
        if not faults(label(a), label(b)):
            own, other = next(topics)
            yield label(f"{a} #{own}"), label(f"{b} #{other}")


def _shapes(dice: Dice, two_owners: bool = True) -> Iterator[tuple[Label, Label]]:
    yield from dict.fromkeys(_small(label := speller(dice), two_owners))
    for pair in (
        *("Axy Bz #p>Ax Bz Cy #pq", "Ax #pq>A #pr", "Ax #p>A Bx", "#A>A", "A>#A", "Ax Bx>Bx Cx"),
        *("Axy Bx>Ax Bxy", "Ax #p>Axy B #pq", "A>BA", "A B>AB B", "Ax #p>Ax #qr", "A B #p>A B C"),
    ):
        a, b = map(label, pair.split(">"))
        yield a, b
    for _ in range(RANDOM_PAIRS):
        one = random_label(dice)
        yield one, nearby(dice, dice.choice((one, one, both(one, random_label(dice)))))
    for name in ("TOP", "top", "BOTTOM"):
        named = Label.of({name: {name}}, {name})
        yield from ((named, named), (named, BOTTOM))
    yield from _crowds(MANY)


def _glued(glues: Iterable[str] = SEPARATORS) -> Iterator[tuple[Label, Label]]:
    """Yields labels that look the same when their names are joined into one text."""
    for glue in glues:
        apart, joint = {"a", "b"}, f"a{glue}b"
        yield from ((Label.of({}, apart), Label.of({}, x)) for x in (apart, {joint}))
        yield Label.of({"": {"", *apart}}), Label.of({"": {"", joint}})
        inner = Label.of({"a": {"a"}, joint: {joint, "c"}})
        yield inner, Label.of({"a": {"a", f"b{glue}c"}, joint: {joint}})


def _crowds(count: int) -> Iterator[tuple[Label, Label]]:
    """Yields two equal labels with `count` names, and then pairs that differ in one name."""
    names = [f"n{number:03}" for number in range(count)]
    alone = {name: {name} for name in names}
    yield Label.of(alone, names), Label.of(alone, names)
    for name in (names[0], names[-1]):
        rest = {*names} - {name}
        yield Label.of(alone), Label.of({x: {x} for x in rest})
        yield Label.of(alone), Label.of(alone | {name: {name, ""}})
        yield Label.of({}, names), Label.of({}, rest)
        yield Label.of({"": {"", *rest}}), Label.of({"": {"", *names}})


def _flow(a: Label, b: Label) -> Case:
    broken = faults(a, b)[:1]
    return Case(FLOWS_TO, "top" if b.top else (*broken, "allows")[0], broken, {"a": a, "b": b})


def _exit(a: Label, b: Label) -> Case:
    return Case(EGRESS, "flow", ("flow",) * bool(faults(a, b)), {"source": a, "clearance": b})


@once_per_seed
def flows_to() -> list[Case]:
    pairs = (*_shapes(Dice("comparisons")), *_glued())
    return [*(_flow(a, b) for a, b in pairs), *_named_alike(FLOWS_TO, same_plainly)]


def own_flows(literals: Literals) -> list[Case]:
    sizes = larger_sizes(literals, MANY, CROWD)
    return [_flow(a, b) for size in sizes for a, b in _crowds(size)]


@once_per_seed
def egress() -> list[Case]:
    sources = map(speller(dice := Dice("exits")), ("", "A", "Ax", "#p"))
    return [
        *(_exit(a, b) for a, b in _shapes(dice, two_owners=False) if TOP not in (a, b)),
        *_named_alike(EGRESS, same_plainly),
        *(
            EGRESS.refused(rule, {"source": source, "clearance": clearance})
            for source in sources
            for rule, clearance in (("missing", None), ("top", TOP))
        ),
        *(EGRESS.refused("source", {"source": TOP, "clearance": x}) for x in (None, TOP, BOTTOM)),
    ]


def _join(a: Label, b: Label) -> Case:
    rule = "readers" if a.readers.keys() & b.readers.keys() else "owners"
    rule = rule if a.policies or b.policies else "compartments"
    return replace(joined("top" if TOP in (a, b) else rule, a, b, both(a, b)), spec=_JOIN)


def _joins_of_names(pairs: Iterable[tuple[str, str]]) -> Iterator[Case]:
    for x, y in pairs:
        yield _join(*(Label.of({z: {z}, "o": {"o", z}}, {z}) for z in (x, y)))


@once_per_seed
def join() -> list[Case]:
    label = speller(dice := Dice("joins"))
    rows = (
        *("Axy+Byz Cx", "AB+BA #A", "Axy Bxz+Ayz Bz Cx", "Axy Bxz+Ayz Bxy", "Ax By+Ay B"),
        *("#pq+#qr", "Ax #p+Ax #q", "Axy #p+Ayz #p"),
    )
    pairs = [tuple(map(label, row.split("+")))[::way] for row in rows for way in (1, -1)]
    pairs += dict.fromkeys(_small(label))
    pairs += [(random_label(dice), random_label(dice)) for _ in range(RANDOM_PAIRS)]
    pairs += [(x, BOTTOM) for pair in _glued([","]) for x in pair]
    pairs += [(b, a) for a, b in list(_crowds(MANY))[-4:]]
    return [*(_join(a, b) for a, b in pairs), *_joins_of_names(plain_pairs(dice.word()))]


def rare_joins() -> list[Case]:
    name = Dice("rare joins").word()
    glued = (_join(x, BOTTOM) for pair in _glued() for x in pair)
    return [*glued, *_joins_of_names((*variants(name), very_long(name)))]


def own_joins(literals: Literals) -> list[Case]:
    crowds = list(_crowds(literals.size(MANY, CROWD)))
    pairs = [*crowds, *(pair[::-1] for pair in crowds), (crowds[0][0], Label.of({"": {""}}, {""}))]
    pairs += [(Label.of({}, {x}), BOTTOM) for x in literals.texts("ana")]
    return [*(_join(a, b) for a, b in pairs), *_joins_of_names(literals.pairs("ana"))]


def damaged(label: Label) -> list[str]:
    """Returns texts that are nearly that of `label`, and are no label's."""
    text = label.text
    padded = (f"{text} ", f"\ufeff{text}", f"{text}\0\0")
    return ["", "null", "[]", "[{}]", "top", text[:-1], text.replace(", ", ","), *padded]
