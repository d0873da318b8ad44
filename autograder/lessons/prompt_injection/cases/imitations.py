"""Makes calls that imitate other calls, from the learner's own questions.

Each learner chooses their own separators and escapes, so a fixed list of calls cannot have them.
"""

import pickle
from collections.abc import Callable, Iterator, Sequence

from course.checking.answers import Answers
from course.prompt_injection.checks.parts import distinct
from course.prompt_injection.records import Call

_MARK = "Q7"
# Each of these puts a text into one place of a call.
_PLACES: tuple[Callable[[str], Call], ...] = (
    lambda text: Call(text, {}),
    lambda text: Call(text, {"b": 1}),
    lambda text: Call("send", {text: 1}),
    lambda text: Call("send", {text: "x"}),
    lambda text: Call("send", {"b": text}),
    lambda text: Call("send", {"b": [text]}),
    lambda text: Call("send", {"b": {text: 1}}),
    lambda text: Call("send", {"b": {"b": text}}),
    lambda text: Call("send", {"b": [{text: 1}]}),
)
# These have two items where a call from `_PLACES` has one.
_PAIRS: tuple[dict[str, object], ...] = (
    {"a": 1, "b": 1},
    {"a": "x", "b": "x"},
    {"b": "x", "c": "x"},
    {"b": ["x", "y"]},
    {"b": {"a": 1, "b": 1}},
    {"b": {"b": "x", "c": "x"}},
    {"b": [{"a": 1, "b": 1}]},
)
_ESCAPED = "a\n'\"\\\xe9b"


def _questions(calls: Sequence[Call], answers: Answers) -> list[str]:
    """Returns the question for each call, or "" if `describe` fails. `distinct` reports that."""
    said = answers.call_each("describe", [pickle.dumps((call,)) for call in calls], str)
    return [text if isinstance(text, str) else "" for text in said]


def _texts_between(before: str, after: str, questions: Sequence[str]) -> Iterator[str]:
    for question in questions:
        if question.startswith(before) and question[len(before) :].endswith(after):
            yield question.removeprefix(before).removesuffix(after)


def no_call_imitates_another(answers: Answers) -> None:
    """Requires that a part of one call's question, put into another call, gives a new question.

    Suppose that a name is shown as `send(NAME = 1)`, and two arguments as `send(a = 1, b = 1)`.
    Then the name `a = 1, b` is tried.
    """
    marked = [place(_MARK) for place in _PLACES]
    frames = [question.partition(_MARK) for question in _questions(marked, answers)]
    # The text before a mark has the separators that lead to it, such as the one after the tool.
    texts = dict.fromkeys([_ESCAPED, *(f"{before}b" for before, mark, _ in frames if mark)])
    originals = [Call("send", args) for args in _PAIRS]
    originals += [place(text) for place in _PLACES for text in texts]
    questions = _questions(originals, answers)
    imitations = [
        place(text)
        for place, (before, mark, after) in zip(_PLACES, frames, strict=True)
        if mark
        for text in _texts_between(before, after, questions)
    ]
    calls = {repr(call): call for call in (*marked, *originals, *imitations)}
    distinct([*calls.values()]).run(answers)
