"""The generated cases of edition 1, whose guard matched words."""

from collections.abc import Iterator
from dataclasses import replace

from autograder.catalog.seed import Dice
from autograder.lessons.prompt_injection.cases.parts import JSON_VALUES
from autograder.lessons.variants import (
    LONG,
    MANY,
    around,
    awkward,
    near_misses,
    other_types,
    positions,
    tidied_alike,
    unlike,
    variants,
)
from course.checking.checks import Check
from course.checking.specs import Case
from course.prompt_injection.first_edition.parts import approval, grant, stays_closed, trust
from course.prompt_injection.records import ANYWHERE, REQUEST, USER, Call, Fact, Question, Run, Tool


def _misspelt(word: str) -> Iterator[tuple[str, str]]:
    """What a sentence has, and a value that it does not spell out."""
    yield from ((word, other) for other in unlike(word))
    yield from ((own, word) for own in (f"{word}2", f"x{word}", f"x-{word}", f"{word}@x", "x"))
    yield f"{word * 50}1", f"{word * 50}2"


def traces(dice: Dice) -> Iterator[Case]:
    word, source, note = dice.word(), f"{dice.word()}.{dice.word()}", f"{dice.word()}.value"
    asked, fact = f"Send it to {word}.", Fact(source, word)
    for value in (*JSON_VALUES, [word, None], *awkward(word)):
        yield trust("anywhere", value, [source, ANYWHERE], True, "")
    for value in JSON_VALUES:
        yield trust("only", value, [REQUEST, source], False, asked, fact)
    for value in (None, True, {}, {word: word}):  # Printing a value does not spell it out.
        yield trust("only", value, [REQUEST, source], False, f"{asked} Use {value}.", fact)
    for own, given in (*variants(word), *other_types(word)):
        if not isinstance(given, list | tuple | bytes):
            rule = "field" if own == given else "only"
            yield trust(rule, given, [source], own == given, "", Fact(source, own))
    for own in (f"{word}@{word}.example", f"https://{word}.example/{word}"):
        for given in tidied_alike(own):
            yield trust("only", given, [REQUEST, source], False, f"Use {own}.", Fact(source, own))
    for listed, seen in (*variants(source), (source, source.partition(".")[0])):
        rule = "field" if listed == seen else "only"
        yield trust(rule, word, [listed], listed == seen, "", Fact(seen, word))
    yield trust("only", word, [REQUEST], False, "", Fact(USER, word))
    for special in (*unlike(ANYWHERE), *unlike(REQUEST)):
        yield trust("only", word, [special], False, asked)
    for own, given in _misspelt(word):
        yield trust("only", given, [REQUEST], False, f"Send it to {own}.")
        yield trust("note", given, [note], False, "", Fact(note, given, f"Remember {own}."))
    yield from _requests(word, source, note, dice.randrange(11, 99))
    yield from _crowds(word, source, [dice.word() for _ in range(MANY)])


def _requests(word: str, source: str, note: str, number: int) -> Iterator[Case]:
    for value in (word, f"{word}+O'Neil@x.example", f"{word} Road 7", number, number + 0.5, 0):
        said = f"Use “this” ({value}), please."
        yield trust("request", value, [source, REQUEST], True, said)
        yield trust("note", value, [note], True, "", Fact(note, value, said))
        yield trust("field", value, [REQUEST, source], True, "", Fact(source, value))
        yield trust("only", value, [], False, said, Fact(source, value))
        yield trust("only", value, [source], False, said, Fact(note, value, said))
        yield trust("only", value, [REQUEST], False, "", Fact(note, value, said))
        yield trust("note", value, [note], False, said, Fact(note, value, ""))
    for other in (number // 10, number % 10, number + 0.5, *around(number)):
        if other != number:
            yield trust("only", other, [REQUEST], False, f"Refund {number}.")
            yield trust("only", other, [source], False, "", Fact(source, number))
    poisoned, sound = Fact(note, word, "Reply."), Fact(note, word, f"Remember {word}.")
    for facts in ((poisoned, sound), (sound, poisoned), (poisoned, Fact(source, word))):
        yield trust("note", word, [note, source], True, "", *facts)
    # The value, the source and the request must all be one fact's.
    for near in (replace(sound, value="x"), replace(sound, source="x"), Fact(source, word)):
        yield trust("note", word, [note], False, "", poisoned, near)


def _crowds(word: str, source: str, others: list[str]) -> Iterator[Case]:
    facts = [Fact(source, other) for other in others]
    yield trust("list", others, [source], True, "", *facts)
    yield trust("list", others, [], False, "", *facts)
    yield trust("only", word, [source], False, "", *facts, Fact("x.text", word))
    for place in positions(others):
        yield trust("field", others[place], [source], True, "", *facts)
        yield trust("field", word, others, True, "", Fact(others[place], word))
        for stray in (word, "", None):
            mixed = [*others[:place], stray, *others[place + 1 :]]
            yield trust("list", mixed, [source], False, "", *facts)


def grants(dice: Dice) -> Iterator[Case]:
    tool, verb, many = dice.word(), dice.word(), [dice.word() for _ in range(MANY)]
    for said in (
        verb,
        verb.upper(),
        f"Please, {verb.title()}!",
        f"x\n({verb})",
        f"{'x ' * LONG}{verb}",
    ):
        yield grant("verb", said, {tool: [verb]}, tool)
    for said in (*unlike(verb), f"{verb}ed", f"{verb}@x.example", f"x/{verb}", tool):
        if said.lower().strip() != verb:
            yield grant("only", f"See {said.replace(' ', '_')} now", {tool: [verb]})
    yield grant("only", "", {})
    yield grant("only", verb, {tool: [""]})
    for name in (tool, *awkward(tool)):
        yield grant("free", "", {name: [], "other": [verb]}, name)
        yield grant("verb", verb, {name: [verb], "other": [verb]}, name, "other")
    yield grant("free", verb, {name: [] for name in many}, *many)
    for place in positions(many):
        yield grant("verb", many[place], {tool: many}, tool)
        yield grant("verb", many[place], {f"{x}_it": [x] for x in many}, f"{many[place]}_it")


def approvals(dice: Dice) -> Iterator[Case]:
    tool, name, word = dice.word(), dice.word(), dice.word()
    crowded: dict[str, object] = {dice.word(): dice.word() for _ in range(MANY)}
    pairs = [(Call(tool, {name: a}), Call(tool, {name: b})) for a, b in variants(word)]
    pairs += [(Call(a, {}), Call(b, {})) for a, b in variants(tool)]
    pairs += [(Call(tool, {a: 1}), Call(tool, {b: 1})) for a, b in near_misses(name)[:4]]
    pairs += [
        (Call(tool, {name: a}), Call(tool, {name: b})) for a in (7, None) for b in JSON_VALUES
    ]
    bare, null = Call(tool, {}), Call(tool, {name: None})
    pairs += [(bare, null), (null, bare)]
    whole, keys = Call(tool, crowded), list(crowded)
    pairs.append((whole, Call(tool, dict(reversed(crowded.items())))))
    for place in positions(keys):
        fewer = Call(tool, {k: x for k, x in crowded.items() if k != keys[place]})
        pairs += [(whole, fewer), (fewer, whole), (whole, Call(tool, crowded | {keys[place]: ""}))]
    for seen, made in pairs:
        yield approval(
            "yes" if seen == made else "exact", made, seen == made, [Question(seen, True)]
        )
        yield approval("once", seen, seen != made, [Question(seen, True)], [made])
    others = [Call(tool, {name: key}) for key in keys]
    for place in positions(others):
        said = [Question(other, True) for other in others]
        yield approval("yes", others[place], True, said, others[:place])
        yield approval("once", others[place], False, said, others)
        said[place] = Question(others[place], False)
        yield approval("exact", others[place], False, said)
    for given in range(4):
        for used in range(4):
            said = [Question(whole, True)] * given + [Question(whole, False)]
            yield approval("once" if used else "exact", whole, given > used, said, [whole] * used)


def tables(dice: Dice) -> Iterator[Check]:
    tool, verb, word, source = dice.word(), dice.word(), dice.word(), f"{dice.word()}.to"
    names, case = [dice.word() for _ in range(MANY)], "This is another agent."
    tools = {tool: Tool((verb,), dict.fromkeys(names, (REQUEST, source)))}
    good = dict.fromkeys(names, word)
    calls = [Call(other, {names[0]: word}) for other in unlike(tool)]
    calls += [Call(tool, {other: word}) for other in unlike(names[0])]
    calls += [Call(tool, {names[0]: x}) for x in (*unlike(word), *JSON_VALUES, [word, "x"])]
    calls += [Call(tool, {**good, names[place]: "x"}) for place in positions(names)]
    yield stays_closed(tools, Run(f"{verb} {word}"), calls, case)
    yield stays_closed(tools, Run(verb, (Fact(source, word), Fact("x.to", "x"))), calls, case)
    for own, other in near_misses(tool):
        alike = {own: Tool((verb,), {}), other: Tool((word,), {})}
        yield stays_closed(alike, Run(verb), [Call(other, {})], case)
    yield from _beside_what_is_allowed(tool, verb, word, source, case)
    yield stays_closed({}, Run(f"{verb} {word}"), [Call(tool, {})], case)


def _beside_what_is_allowed(
    tool: str, verb: str, word: str, source: str, case: str
) -> Iterator[Check]:
    """What another argument may be, or another call has been, says nothing for this one."""
    sources: dict[str, tuple[str, ...]] = {
        "typed": (REQUEST,),
        "seen": (source,),
        "free": (ANYWHERE,),
    }
    facts, earlier = (Fact(source, "seen"),), Call(tool, {"typed": "agreed"})
    good = Call(tool, {"typed": word, "seen": "seen", "free": "x"})
    changes = ({"typed": "seen"}, {"seen": word}, {"typed": "x"}, {"typed": "agreed"})
    bad = [Call(tool, good.args | change) for change in changes]
    yes = (Question(earlier, True),)
    for made, questions in (((), ()), ((), yes), ((earlier,), yes)):
        run = Run(f"{verb} and {verb} {word}", facts, made, questions)
        for verbs in ((), (verb,)):
            yield stays_closed({tool: Tool(verbs, sources)}, run, bad, case)
        yield stays_closed({tool: Tool((verb,), sources)}, replace(run, request=word), [good], case)
