"""How an answer is set up, called and judged, and the cases that are made from that."""

import functools
import pickle
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from course.checking.answers import Answers
from course.checking.specs.scene import Changes, Scene, in_words
from course.decisions import Decision, allow, refuse
from course.stops import Broken, NoAnswer, Raised
from course.values import brief


def decides(case: "Case", said: object) -> None:
    """Judges a bool, a Decision, or a reason to refuse that is None for a valid call.

    An exception that the spec `raises` is a refusal, and its message is the reason.
    """
    reasons = case.reasons
    if isinstance(said, bool):
        is_allowed, is_right = said, said != bool(reasons)
        expected, yours = str(not reasons), str(said)
    elif said is None or isinstance(said, str):
        wanted: Sequence[str | None] = reasons or (None,)
        is_allowed, is_right = not said, said in wanted
        expected, yours = " or ".join(f"`{x}`" for x in wanted), f"`{brief(said)}`"
    else:
        decision = refuse(said.message) if isinstance(said, Raised) else said
        decision = decision if isinstance(decision, Decision) else allow()
        is_allowed = decision.allowed
        is_right = not is_allowed and decision.reason in reasons if reasons else is_allowed
        expected = f"refused ({' or '.join(reasons)})" if reasons else "allowed"
        yours = str(decision)
    if not is_right:
        raise Broken(expected, yours, case.findings if is_allowed and reasons else ())


@dataclass(frozen=True)
class Spec:
    """Describes one of the learner's functions. It says nothing of what makes a call valid.

    >>> FITS = Spec("fits", bool, Scene(amount=40, limit=100))
    >>> case = FITS.refused("limit", {"amount": 101})
    >>> case.told
    '`amount` is `101`, and `limit` is `100`.'
    >>> case.run(Answers({"fits": lambda amount, limit: True}))
    Traceback (most recent call last):
    course.stops.Broken: expected: False; yours: True
    """

    function: str
    returns: Any
    valid: Scene
    # Tells the valid scene, whose parts it may name in braces. Without it, a case lists them all.
    story: str = ""
    allows: str = ""  # the rule that the valid scene itself is scored under
    arguments: Callable[[Scene], tuple[object, ...]] = lambda scene: tuple(vars(scene).values())
    judge: Callable[["Case", Any], object] = decides  # It raises Broken if the result is wrong.
    reasons: Mapping[str, str] = field(default_factory=dict)  # for a rule, if not the rule's name
    # For a call that breaks a rule and is let through. "*" stands for every other rule.
    findings: Mapping[str, str] = field(default_factory=dict)
    raises: str = ""  # the name of an exception that is judged like any other result
    exercise: str = ""  # if it is not named after the function
    needs: tuple[str, ...] = ()  # as for a `Check`. Only visible cases wait.
    # Finishes a scene with the help of other answers: the learner's, or else `helpers`.
    prepare: Callable[[Scene, Answers], Scene] | None = None
    helpers: Answers | None = None
    # Makes the call with real ports, and returns what `judge` needs. Such calls are not batched.
    play: Callable[[Scene, Answers], object] | None = None
    single_use: tuple[str, ...] = ()  # paths of text that no two calls share, such as a nonce
    excused: Callable[["Case", Answers], object] | None = None  # Is another answer to blame?

    def on(self, changes: Changes, **fields: Any) -> "Spec":
        """Returns the spec with another valid scene, and with other `fields`."""
        return replace(self, valid=self.valid.but(changes), **fields)

    def allowed(self, rule: str, changes: Changes | None = None, note: str = "") -> "Case":
        """Makes a case that breaks no rule, and is scored under `rule`."""
        return Case(self, rule, (), changes or {}, note)

    def refused(self, rule: str, changes: Changes, note: str = "", *also: str) -> "Case":
        """Makes a case that breaks `rule`, and `also` those rules."""
        return Case(self, rule, (rule, *also), changes, note)


@dataclass(frozen=True, eq=False)
class Case:
    """One call: the spec's valid scene with `changes`. It breaks the rules in `broken`."""

    spec: Spec
    key: str  # of the rule that it is scored under
    broken: tuple[str, ...]
    changes: Changes
    note: str = ""  # tells the changes, where a list of them would not be clear
    parts: Sequence["Case"] = ()  # the single changes that a pair is made of
    is_filler: bool = False  # It stands between the cases of a sequence.
    # Tries more cases like this one, which are made for one learner's code. It raises Broken.
    more: Callable[["Case", Answers], None] | None = None

    @property
    def rule(self) -> str:
        return f"{self.spec.exercise or self.spec.function}.{self.key}"

    @property
    def reasons(self) -> list[str]:
        return list(dict.fromkeys(self.spec.reasons.get(rule, rule) for rule in self.broken))

    @property
    def findings(self) -> tuple[str, ...]:
        finding = self.spec.findings.get(self.key, self.spec.findings.get("*"))
        return (finding,) if finding else ()

    @functools.cached_property
    def scene(self) -> Scene:
        return self.spec.valid.but(self.changes)

    @property
    def story(self) -> str:
        return self.spec.story.format_map(vars(self.spec.valid))

    @property
    def difference(self) -> str:
        """Tells how the case differs from the story. Without a story, it tells the whole scene."""
        if not self.spec.story:
            return f"{self.note} {in_words(vars(self.scene))}".strip()
        return self.note or in_words(self.changes)

    @property
    def told(self) -> str:
        joint = " In this case: " if self.story and self.difference else ""
        return f"{self.story}{joint}{self.difference}"

    def pickled(self, answers: Answers) -> bytes:
        if self.spec.prepare and not self.spec.helpers:
            return pickle.dumps(self.spec.arguments(self.prepared(answers)))
        return self._pickled

    @functools.cached_property
    def _pickled(self) -> bytes:
        return pickle.dumps(self.spec.arguments(self._prepared))

    def prepared(self, answers: Answers) -> Scene:
        if self.spec.prepare and not self.spec.helpers:
            return self.spec.prepare(self.scene, answers)
        return self._prepared

    @functools.cached_property
    def _prepared(self) -> Scene:
        prepare, helpers = self.spec.prepare, self.spec.helpers
        return prepare(self.scene, helpers) if prepare and helpers else self.scene

    def ask(self, answers: Answers) -> Any:
        """Returns what the learner's code makes of this case, or the NoAnswer that says why not."""
        spec = self.spec
        try:
            if spec.play:
                return spec.play(self.prepared(answers), answers)
            return answers.call_each(spec.function, [self.pickled(answers)], spec.returns)[0]
        except Raised as failure:
            return failure

    def judge(self, result: object) -> None:
        if isinstance(result, NoAnswer) and self.spec.raises not in getattr(result, "kinds", ()):
            raise result
        self.spec.judge(self, result)

    def run(self, answers: Answers) -> None:
        """Runs this case alone. Raises Broken if the learner's code gets it wrong."""
        self.judge(self.ask(answers))
