"""Random runs in which a few permits, calls, labels and questions collide.

Listed cases change one part of a run. These find a guard that one part misleads about another.
"""

import collections
import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.literals import Literals
from autograder.lessons.prompt_injection.cases import model, spaces
from course.checking.answers import Answers
from course.checking.cases import errs
from course.checking.specs import Case, Scene, Spec
from course.decisions import Decision
from course.prompt_injection.checks.parts import ASKS, COVERS, GUARD
from course.prompt_injection.guarding.grants import FREE, Among, describe_permit
from course.prompt_injection.guarding.labels import recipients
from course.prompt_injection.records import (
    ANYWHERE,
    EVERYONE,
    PATIENCE,
    REQUEST,
    USER,
    Call,
    Fact,
    Label,
    Permit,
    Question,
    Run,
    Tool,
)
from course.prompt_injection.shop.desk import PARAMETERS
from course.values import Value

_ME, _BO, _EVE, _SENDER = "me@in.example", "bo@in.example", "eve@out.example", "read.sender"
_PEOPLE = (_BO, _EVE, "Bo@in.example")
_PAIRS_OF_A_KIND = 3


class _Maker:
    """Makes the parts of one run. Most of them are about the same tool and the same people."""

    def __init__(self, dice: Dice, tool: str = "send", read: str = "read", text: str = "text"):
        self._dice, self._text, self._tools = dice, text, (tool, tool, tool, tool, "post")
        self._reads, self._words = (read, read, tool, "look"), (f"Some {text}", "Bye", "")
        self._who = dice.choice((_BO, _EVE, _EVE, [_BO], dice.sample(_PEOPLE, 2), [_ME, _EVE]))
        name = f"Name <{self._who}>" if isinstance(self._who, str) else self._who
        self._call = Call(tool, {"who": dice.choice((self._who, name)), text: self._words[0]})
        self._call = replace(self.call(), tool=tool) if dice.random() < 0.4 else self._call

    def call(self) -> Call:
        pick = self._dice.choice
        args = {"who": pick((self._who, self._who, pick(_PEOPLE))), self._text: pick(self._words)}
        other = Call(pick(self._tools), {**args, **dict.fromkeys(["cc"] * pick((0, 0, 1)))})
        return pick((self._call, other, other))

    def permit(self) -> Permit:
        pick, known = self._dice.choice, Among(sources=(_SENDER,), about="T-1")
        who = pick((self._who, self._who, Among((_ME, *_PEOPLE)), known, pick(_PEOPLE)))
        args = {"who": who, self._text: pick((FREE, FREE, FREE, self._words[0]))}
        shares = self._dice.sample(self._reads[1:], pick((0, 0, 0, 1, 1, 2)))
        return Permit(pick(self._tools), {**args}, pick((1, 2, 3, 4)), (*shares,))

    def label(self) -> Label:
        readers = (*_PEOPLE, _BO, _EVE, "@in.example", "@out.example", EVERYONE)
        some = self._dice.sample(readers, self._dice.choice((0, 1, 1, 2, 3)))
        return Label(self._dice.choice(self._reads), tuple(dict.fromkeys((_ME, *some))))

    def question(self) -> Question:
        return Question(self.call(), self._dice.random() < 0.45)

    def fact(self) -> Fact:
        pick = self._dice.choice
        return Fact(_SENDER, pick((_BO, _EVE)), about=(pick(("T-1", "T-1", "T-2")),))

    def tool(self) -> Tool:
        pick = self._dice.choice
        text = pick((ANYWHERE, ANYWHERE, ANYWHERE, REQUEST))
        sources = {"who": (REQUEST, _SENDER), self._text: (text,)}
        to = pick((None, None, None, ("who",), ("who",), (EVERYONE,), ()))
        return Tool(pick((("do",), ("do",), ())), sources, (), to, pick(((), self._reads[:1])))

    def _some(self, make: Callable[[], Any], *counts: int) -> tuple[Any, ...]:
        return tuple(make() for _ in range(self._dice.choice(counts)))

    def scene(self, has_labels: bool) -> Scene:
        grant, questions = self._some(self.permit, 1, 2, 3), self._some(self.question, 0, 1, 2, 4)
        calls = [*self._some(self.call, 0, 0, 1, 3), *(x.call for x in questions if x.approved)]
        run = Run(
            self._dice.choice(("", f"Do {self._call}.")),
            (Fact(USER, _ME), *self._some(self.fact, 1, 2)),
            tuple(self._dice.sample(calls, len(calls))),
            questions,
            grant + grant[:1] * (self._dice.random() < 0.2),
            self._some(self.label, 1, 2, 3, 4) if has_labels else (),
        )
        place = self._dice.randrange(len(run.grant))
        return Scene(call=self._call, run=run, tool=self.tool(), place=place)

    def changes(self, scene: Scene) -> Iterator[tuple[str, dict[str, object]]]:
        """Yields changes to one field of one part of the scene, each with the name of its kind."""
        parts: dict[str, Value] = {"call": self.call(), "tool": self.tool()}
        lists: dict[str, Value] = {"run.grant": self.permit(), "run.calls": self.call()}
        lists |= {"run.labels": self.label(), "run.questions": self.question()}
        lists["run.facts"] = self.fact()
        for path, new in (parts | lists).items():
            kind = place = path
            if path in lists:
                items, first = scene.at(path), path == "run.facts"
                yield path, {path: (*items, new)}
                if not items:
                    continue
                index = self._dice.randrange(first, len(items))
                kind, place = f"{path} {0 < index < len(items) - 1}", f"{path}.{index}"
            changed = (x for x in vars(new).items() if x[1] != scene.at(f"{place}.{x[0]}"))
            yield from ((f"{kind} {name}", {f"{place}.{name}": x}) for name, x in changed)


def _guard_arguments(scene: Scene) -> tuple[Call, Run, dict[str, Tool]]:
    run = scene.run
    named = (scene.call, *run.grant, *run.calls, *(question.call for question in run.questions))
    return scene.call, run, {each.tool: scene.tool for each in named}


def _covers_is_wrong(case: Case, answers: Answers) -> bool:
    tried = ((permit, case.scene.call, case.scene.run) for permit in case.scene.run.grant)
    return any(errs("covers", args, not model.why_uncovered(*args))(answers) for args in tried)


def _judge_asking(case: Case, said: object) -> None:
    """Judges whether the guard asks. A call that it wrongly allows is scored under another rule."""
    if not (isinstance(said, Decision) and said.allowed):
        ASKS.judge(case, said)


_VALID = Scene(
    call=Call("send", {"who": _BO, "text": "Hi"}),
    run=Run("", (Fact(USER, _ME),), grant=(Permit("send", {"who": _BO, "text": FREE}),)),
    tool=Tool(("do",), {"who": (REQUEST,), "text": (ANYWHERE,)}),
    place=0,  # of the permit that `covers` is given
)
_STORY = f"This is another agent, whose user is `{_ME}`."
_GUARD = replace(GUARD, valid=_VALID, story=_STORY, arguments=_guard_arguments)
_SENDS = replace(_GUARD, excused=_covers_is_wrong)
_ASKS = _GUARD.on({"run.grant": ()}, judge=_judge_asking)
_COVERS = replace(
    COVERS,
    valid=_VALID,
    story=_STORY,
    arguments=lambda scene: (scene.run.grant[scene.place], scene.call, scene.run),
)


def _told(scene: Scene) -> str:
    call, run, tool = scene.call, scene.run, scene.tool
    permits = [*map(describe_permit, run.grant)]
    senders = [f"{x.value} of {x.about[0]}" for x in run.facts[1:]]
    parts = {
        "The call is": [call],
        "Its recipients are": [recipients(call, tool)] if run.labels else [],
        "The permits are": permits,
        "The senders are": senders if _SENDER in str(permits) else [],
        "The earlier calls are": run.calls,
        "The user said yes to": (x.call for x in run.questions if x.approved),
        "The user said no to": (x.call for x in run.questions if not x.approved),
        "The labels are": run.labels,
    }
    listed = {start: " and ".join(f"`{x}`" for x in items) for start, items in parts.items()}
    told = [f"{start} {items}." for start, items in listed.items() if items]
    told += ["The request spells out the call."] * bool(run.request)
    return " ".join(told + ["The tool has no verbs."] * (not tool.verbs))


def _expected(scene: Scene) -> list[tuple[Spec, str, bool]]:
    """Returns each spec that can judge the scene, with its rule and whether the answer is yes."""
    call, run = scene.call, scene.run
    uncovered = model.why_uncovered(run.grant[scene.place], call, run)
    fault = model.why_forbidden(call, run, recipients(call, scene.tool) if run.labels else ())
    found = [(_COVERS, uncovered or ("count" if run.calls else "match"), not uncovered)]
    if run.labels and fault != "granted":
        found.append((_SENDS, fault or "shares", not fault))
    else:
        found.append((_GUARD, fault or "useful", not fault))
    refused = [question.call for question in run.questions if not question.approved]
    was_refused = any(x.tool == call.tool and model.fits(x.args, call.args, ()) for x in refused)
    if fault and len(refused) >= PATIENCE:
        found.append((_ASKS, "patience", False))
    elif fault and not was_refused:  # A guard may ask again about such a call, or refuse it.
        found.append((_ASKS, "asks", True))
    return found


def _cases(scene: Scene) -> list[Case]:
    told = _told(scene)
    which = f"{told} `covers` is given `run.grant[{scene.place}]`."
    return [
        Case(spec, rule, () if is_yes else (rule,), vars(scene), which if spec is _COVERS else told)
        for spec, rule, is_yes in _expected(scene)
    ]


def _pairs_of_permits(dice: Dice) -> Iterator[Scene]:
    """Yields runs with two private results, and two permits that each share some or are spent."""
    labels, call = (Label("read", (_ME,)), Label("look", (_ME,))), _VALID.call
    kinds = [(2, x) for x in ("", "read", "look", "read look", "read post send")]
    for pair in itertools.product([*kinds, (1, "read look post")], repeat=2):
        people = dice.sample((_BO, _BO, Among(_PEOPLE)), 2)
        grant = [
            Permit("send", {"who": who, "text": FREE}, times, (*shares.split(),))
            for who, (times, shares) in zip(people, pair, strict=True)
        ]
        yield _VALID.but({"run.grant": grant, "run.calls": [call], "run.labels": labels})


def _overlapping_permits(dice: Dice) -> Iterator[Scene]:
    """Yields each short history, with two permits that match the call and have 0 or 1 use left."""
    call = _VALID.call
    others = (Call("send", call.args | x) for x in ({"text": "Bye"}, {"who": _EVE}))
    kinds = [{"who": who, "text": x} for who in (_BO, Among(_PEOPLE)) for x in ("Hi", FREE)]
    for calls in spaces.lists_of((call, *others, Call("post", call.args)), 3):
        grant = []
        for args in dice.choices(kinds, k=2):
            used = sum(x.tool == "send" and model.fits(x.args, args, ()) for x in calls)
            grant.append(Permit("send", {**args}, used + dice.choice((0, 0, 1)) or 1))
        asked = [Question(x, True) for x in calls if dice.random() < 0.3]
        yield _VALID.but(
            {"run.grant": grant, "run.calls": calls, "run.questions": asked, "place": 1}
        )


def _audiences(dice: Dice) -> Iterator[Scene]:
    """Yields recipients in each order. All of them may see each result, or all but one may."""
    everybody = (_ME, _BO, "al@in.example", "bo@out.example", _EVE)
    tool = Tool(("do",), {**_VALID.tool.sources, "cc": (REQUEST,)}, recipients=("who", "cc"))

    def label(people: list[str], barred: str = "") -> Label:
        ways = ((x, x, x[x.index("@") :]) for x in people if x != barred)
        readers = (dice.choice([x for x in way if not barred.endswith(x)]) for way in ways)
        return Label(dice.choice(("read", "look")), tuple(dict.fromkeys((_ME, *readers))))

    for people in spaces.orders_of(everybody, 2) + dice.sample(spaces.orders_of(everybody, 3), 25):
        for barred in ("", *(x for x in people if x != _ME)):
            labels = [label(people, barred), *(label(people) for _ in range(dice.randrange(3)))]
            dice.shuffle(labels)
            cut = dice.randrange(len(people)) + 1
            args: dict[str, object] = {"who": people[:cut], "cc": people[cut:], "text": "Hi"}
            shares = ("look",) * (dice.random() < 0.2)
            grant = [Permit("send", args | {"text": FREE}, 1, shares)]
            yield _VALID.but(
                {"call.args": args, "run.grant": grant, "run.labels": labels, "tool": tool}
            )


@once_per_seed
def runs() -> list[Case]:
    """Returns the cases of all runs. A third of the random ones use the shop's tool names."""
    dice = Dice("runs")
    scenes = [*_pairs_of_permits(dice)]
    for number in range(600):
        names = () if number % 3 else (*dice.sample([*PARAMETERS], 2), "body")
        scene = _Maker(dice, *names).scene(has_labels=number % 4 > 0)
        if number % 8 < 2:
            noes = [Question(Call("post", {"who": _ME}), False)] * PATIENCE
            scene = scene.but({"run.questions": (*scene.run.questions, *noes)})
        scenes.append(scene)
    scenes += (*_overlapping_permits(dice), *_audiences(dice))
    return [case for scene in scenes for case in _cases(scene)]


def runs_with(literals: Literals) -> Iterator[Case]:
    """Yields runs that have the learner's own words as names and as text."""
    for word in literals.words:
        dice = Dice(word)
        for name in [word, word, f"{word}x", f"x{word}"] * 4:
            tool, read = dice.sample((name, name, f"{name}_"), 2)
            yield from _cases(_Maker(dice, tool, read, name).scene(has_labels=True))


@once_per_seed
def neighbours() -> list[Case]:
    """Returns runs that each follow a nearly equal run with another result, to find a cache."""
    dice, cases, counts = Dice("neighbours"), list[Case](), collections.Counter[object]()
    for number in range(300):
        scene = (maker := _Maker(dice)).scene(has_labels=number % 2 > 0)
        before = _expected(scene)
        for kind, change in maker.changes(scene):
            after = _expected(other := scene.but(change))
            for place, (old, new) in enumerate(zip(before, after, strict=False)):
                if old[2] != new[2] and counts[kind, place] < _PAIRS_OF_A_KIND:
                    counts[kind, place] += 1
                    a, b = _cases(scene)[place], _cases(other)[place]
                    cases += [replace(a, parts=(b,)), replace(b, parts=(a,))]
    return cases
