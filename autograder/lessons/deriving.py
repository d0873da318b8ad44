"""Derives an answer's hidden cases from its spec and from the relations of a valid call.

What a case expects is never listed. It is refused for each relation that its scene does not meet.
"""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from autograder.catalog.lessons import module_of
from autograder.lessons.relations import Relation
from autograder.lessons.tailoring import Tailor
from course.checking.specs import Case, Changes, Spec

SEAMS = ("", ":", "|")  # that careless code puts between two fields, to compare them as one


def derive(
    spec: Spec,
    *relations: Relation,
    few: bool = False,
    two_faults: bool = True,
    contexts: Sequence[Sequence[Changes]] = (),
) -> list[Case]:
    """Returns the valid case, each single change, and pairs of changes.

    `few` keeps only the single changes that would be paired, for a call that is costly. Without
    `two_faults`, a fault is paired only with harmless changes. Each list in `contexts` has other
    values for one part of the scene. Every two of them meet, and each meets every first fault.

    >>> from autograder.lessons.relations import same, within
    >>> from course.checking.specs import Scene
    >>> PAYS = Spec("pays", bool, Scene(owner="ana", user="ana", amount=40))
    >>> cases = derive(PAYS, same("owner", "owner", "user"), within("limit", "amount", 1, 100))
    >>> print(cases[1].told, cases[1].broken, sorted({case.broken for case in cases}), sep="\\n")
    `owner` is `'other-ana'`, `user` is `'ana'`, and `amount` is `40`.
    ('owner',)
    [(), ('limit',), ('owner',), ('owner', 'limit')]
    """
    maker = CaseMaker(spec, relations)
    valid = maker.case(spec.allows or relations[0].rule, {})
    if valid.broken:
        raise ValueError(f"The valid scene of {spec.function} breaks {valid.broken}.")
    singles = [list(maker.singles(relation)) for relation in relations]
    singles = Tailor(valid, relations, singles, maker.renamed, few or bool(spec.play)).leading()
    firsts = [_firsts(own, x.paired) for x, own in zip(relations, singles, strict=True)]
    if few:
        return [valid, *(case for kinds in firsts for cases in kinds for case in cases)]
    pairs = [*maker.pairs(firsts, two_faults), *maker.crossed()]
    faults = [case for _, own in firsts for case in own]
    return [valid, *itertools.chain(*singles), *pairs, *maker.mixed(valid.key, contexts, faults)]


def mixtures(contexts: Sequence[Sequence[Changes]]) -> list[list[Changes]]:
    """Returns rounds of mixtures, each of which takes at most one change from each context.

    Every round has every change. Any two changes of different contexts meet in some round.

    >>> mixtures([[{"a": 1}], [{"b": 1}]])
    [[{}, {'a': 1, 'b': 1}], [{'b': 1}, {'a': 1}]]
    """
    options = [[{}, *context] for context in contexts]
    least = max(len(options), *map(len, options))
    size = next(n for n in itertools.count(least) if all(n % d for d in range(2, n)))  # a prime

    def mixture(start: int, step: int) -> Changes:
        chosen = (own[(start + n * step) % size % len(own)] for n, own in enumerate(options))
        return {path: value for changes in chosen for path, value in changes.items()}

    return [[mixture(start, step) for start in range(size)] for step in range(size)]


def scored_under(allows: str, refuses: str, cases: Iterable[Case]) -> list[Case]:
    """Scores the cases under just two rules, for an answer that has no rule for each relation."""
    return [replace(case, key=refuses if case.broken else allows) for case in cases]


def cases_of(lesson: str) -> list[Case]:
    """Returns every derived case of a lesson, under the current seed."""
    descriptions = getattr(module_of(lesson, "hidden"), "DESCRIPTIONS", ())
    return [case for description in descriptions for case in description()]


def _firsts(cases: Sequence[Case], count: int) -> tuple[list[Case], list[Case]]:
    """Returns the first `count` cases that are harmless, and the first that breaks a rule."""
    return [x for x in cases if not x.broken][:count], [x for x in cases if x.broken][:1]


class CaseMaker:
    """Makes cases from changes to the spec's valid scene. The relations say what each breaks."""

    def __init__(self, spec: Spec, relations: Sequence[Relation]) -> None:
        self._spec, self._relations = spec, relations
        self._links = [(x.rule, x.link) for x in relations if x.link]

    def case(self, rule: str, changes: Changes, note: str = "") -> Case:
        """Returns the case of `changes`. It is scored under `rule`, unless it breaks another."""
        whole = self._spread(changes)
        scene = self._spec.valid.but(whole)
        broken = tuple(dict.fromkeys(x.rule for x in self._relations if not x.is_met(scene)))
        key = rule if rule in broken or not broken else broken[0]
        return Case(self._spec, key, broken, whole, note)

    def _spread(self, changes: Changes) -> Changes:
        """A change to one side of `same` reaches the other side too, unless that side is set."""
        whole = dict(changes)
        for _ in self._links:
            size = len(whole)
            for _, link in self._links:
                whole |= {
                    b: whole[a] for a, b in (link, link[::-1]) if a in whole and b not in whole
                }
            if len(whole) == size:
                break
        return whole

    def renamed(self, rule: str, changes: Changes) -> Case:
        """A name that `same` changes also changes in each collection that has it."""
        whole, valid = dict(self._spread(changes)), self._spec.valid
        for path, collection in (x.member for x in self._relations if x.member):
            old, items = valid.at(path), valid.at(collection)
            new = whole.get(path)
            if type(new) is type(old) and new != old and collection not in changes:
                whole[collection] = type(items)(new if x == old else x for x in items)
        return self.case(rule, whole)

    def singles(self, relation: Relation) -> Iterator[Case]:
        tries = relation.tries(self._spec.valid)
        if relation.link and not isinstance(tries, Mapping):
            return (self.renamed(relation.rule, changes) for changes in tries)
        noted = tries.items() if isinstance(tries, Mapping) else (("", x) for x in tries)
        return (self.case(relation.rule, changes, note) for note, changes in noted)

    def pairs(
        self, firsts: Sequence[tuple[list[Case], list[Case]]], two_faults: bool
    ) -> Iterator[Case]:
        """Each fault comes with a harmless change of each other relation, and with its fault."""
        for (harmless, _), (_, faults) in itertools.permutations(firsts, 2):
            yield from itertools.starmap(self._both, itertools.product(harmless, faults))
        for (_, some), (_, others) in itertools.combinations(firsts, 2) if two_faults else ():
            yield from itertools.starmap(self._both, itertools.product(some, others))

    def _both(self, first: Case, second: Case) -> Case:
        valid = self._spec.valid
        own = {path: x for path, x in second.changes.items() if x != valid.at(path)}
        changes = {**second.changes, **first.changes, **own}
        is_told = self._spec.story and (first.note or second.note)
        note = f"{first.difference} {second.difference}" if is_told else ""
        return replace(self.case(second.key, changes, note), parts=(first, second))

    def mixed(
        self, rule: str, contexts: Sequence[Sequence[Changes]], faults: Sequence[Case]
    ) -> Iterator[Case]:
        """Yields each change of a context alone, the mixtures, and each fault in one round."""
        if contexts:
            rounds = mixtures(contexts)
            yield from (self.case(rule, x) for x in itertools.chain(*contexts, *rounds))
            for fault, own in zip(faults, itertools.cycle(rounds)):
                every_first = rounds[0][1]
                yield from (self._both(self.case(rule, x), fault) for x in (*own, every_first))

    def crossed(self) -> Iterator[Case]:
        """Two names under one rule change places, or text moves from one of them to the other."""
        valid = self._spec.valid
        texts = [(rule, link) for rule, link in self._links if type(valid.at(link[0])) is str]
        for (rule, (a, a_given)), (other, (b, b_given)) in itertools.permutations(texts, 2):
            x, y = valid.at(a), valid.at(b)
            if rule == other and x and y:
                yield self.renamed(rule, {a: y, b: x, a_given: x, b_given: y})
                for seam in SEAMS:
                    moved = {a: f"{x}{seam}z", b: y, a_given: x, b_given: f"z{seam}{y}"}
                    yield self.renamed(rule, moved)
