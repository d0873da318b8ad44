"""Takes test inputs from the learner's own code, as a fuzzer takes its dictionary from a program.

Code that treats one name, pattern or size in a special way has to spell that thing out. So each
literal that the lesson's own code does not have is worth trying as an input. The rules still say
what is expected, so a right answer loses nothing by its literals.
"""

import functools
import importlib
import itertools
import random
import re
import string
from collections.abc import Callable, Iterable, Iterator
from re import _parser  # type: ignore[attr-defined]
from typing import Any, NamedTuple

from autograder.catalog.known_answers import solution_callers
from autograder.catalog.lessons import Source
from autograder.catalog.notebooks import defined
from autograder.lessons.spellings import CONFUSED_BY
from course.checking.answers import Answers
from course.checking.checks import Check
from course.checking.fresh_globals.literals import NAME_MARK, flattened
from course.checking.specs import Case, checks_of
from course.stops import Broken, CheckerFault
from course.values import TooLarge

MAX_WORDS = 24  # of one function
MAX_WORD = 200  # characters
MAX_NODES = 1000  # of a pattern, with its repeats
MAX_SPACES = 3  # A text with more is a message or a SQL statement.
_IS_PATTERN = re.compile(r"\\[^\s]|\[.+\]|\(\?|\w\|\w|\.[*+]|^\^")
_SURROGATE = re.compile("[\ud800-\udfff]")
_CLASSES = {"DIGIT": string.digits, "SPACE": " ", "NOT_WORD": "-", "NOT_DIGIT": "x"}
_MODULES = ("re", "fnmatch", "html", "pathlib", "posixpath", "unicodedata", "urllib.parse")
_TOOLS = (str, *map(importlib.import_module, _MODULES))
_TEXT_TOOLS = {name for tool in _TOOLS for name in getattr(tool, "__all__", dir(tool))}
_TEXT_TOOLS |= {"re", "urllib", "difflib", "loads", "dumps"}
_TEXT_TOOLS |= {"int", "float", "repr", "ascii", "filter", "zip"}
_TEXT_TOOLS -= {"join", "count"}  # Lesson 5 has a `join`, and lists have a `count`.


class Literals(NamedTuple):
    """What one function spells out. A pattern comes with some texts that match it."""

    words: tuple[str, ...] = ()
    numbers: tuple[int, ...] = ()
    twins: tuple[tuple[str, str], ...] = ()  # that a library function which it uses confuses

    def pairs(self, text: str) -> list[tuple[str, str]]:
        """Returns pairs of texts, made from `text`, that this code may confuse or spoil.

        >>> Literals(words=("x:",)).pairs("ana")[:4]
        [('ana', 'x:ana'), ('x:ana', 'ana'), ('x:ana', 'x:ana'), ('ana', 'anax:')]
        """
        twins = [(a.replace("$", text), b.replace("$", text)) for a, b in self.twins]
        twins = [pair for a, b in twins for pair in ((a, b), (b, a), (b, b))]
        return [*twins, *(pair for word in self.words for pair in _confusions(text, word))]

    def texts(self, text: str) -> list[str]:
        """Returns each different text in the `pairs`."""
        return list(dict.fromkeys(itertools.chain(*self.pairs(text))))

    def each(self) -> list["Literals"]:
        """Returns each pair of twins, and each word, by itself."""
        return [*(Literals(twins=(x,)) for x in self.twins), *(Literals((x,)) for x in self.words)]

    def size(self, usual: int, most: int) -> int:
        """Returns a size that is past each number under `most`, and is at least `usual`.

        >>> Literals(numbers=(86400, 500)).size(20, 2000), Literals().size(20, 2000)
        (502, 20)
        """
        return max([usual, *(number + 2 for number in self.numbers if number < most)])


Maker = Callable[[Literals], Iterable[Case | Check]]


def literals_of(answers: Answers, function: str) -> Literals:
    """Returns the literals that the learner's `function` can reach, and that are their own."""
    own = answers.own
    return _sorted_out(own.lesson, function, own.literals(function)) if own.lesson else Literals()


def names_a_text_tool(answers: Answers, function: str, usual: Iterable[str] = ()) -> bool:
    """Whether the learner's `function` names something that can tidy, match or convert text.

    The `usual` names do not count: right answers have them, and the lesson's other cases try them.
    """
    found = set(answers.own.literals(function))
    return any(name + NAME_MARK in found for name in _TEXT_TOOLS.difference(usual))


def texts_of(answers: Answers, function: str) -> list[str]:
    """Returns every text that the learner's `function` spells out, even one of the lesson's own."""
    found = answers.own.literals(function)
    return [x for x in found if isinstance(x, str) and not x.endswith(NAME_MARK)]


def from_literals(make: Maker, function: str, *keys: str, exercise: str = "") -> list[Check]:
    """Returns a check for each rule in `keys`, of what `make` builds from `function`'s literals.

    One key scores all that `make` builds. Each of several keys scores only its own rule's part.
    """
    rules = [f"{exercise or function}.{key}" for key in keys]

    @functools.lru_cache(maxsize=64)
    def made(literals: Literals) -> list[Case | Check]:
        return list(make(literals))

    @functools.lru_cache(maxsize=64 * len(rules))
    def fair(rule: str, literals: Literals, lesson: str) -> list[Check]:
        own = (x for x in made(literals) if len(rules) == 1 or x.rule == rule)
        kept = [x for x in own if solution_passes(lesson, x.run)]
        checks = [x for x in kept if isinstance(x, Check)]
        return checks_of(x for x in kept if isinstance(x, Case)) + checks

    def run(rule: str, answers: Answers) -> None:
        literals = literals_of(answers, function)
        for check in fair(rule, literals, answers.own.lesson) if any(literals) else ():
            try:
                check.run(answers)
            except TooLarge:
                continue  # The judge cannot send an input of the size that a number asked for.
            except Broken as failure:
                if TooLarge.__name__ in getattr(failure, "kinds", ()):
                    continue
                failure.detail = f"{check.case} {failure.detail}".strip()
                raise

    return [Check(rule, "", functools.partial(run, rule)) for rule in rules]


def solution_passes(lesson: str, run: Callable[[Answers], object]) -> bool:
    """A literal may make an input that no rule covers. So the solution tries each input first."""
    try:
        run(Answers(solution_callers(lesson)))
    except (Exception, Broken, CheckerFault):
        return False
    return True


def _confusions(text: str, word: str) -> list[tuple[str, str]]:
    half = len(text) // 2
    placed = (word + text, text + word, word, f"{text} {word} x", text[:half] + word + text[half:])
    pairs = [pair for x in placed for pair in ((text, x), (x, text), (x, x))]
    pairs += [(f"{text}{word}a", f"{text}{word}b"), (f"a{word}{text}", f"b{word}{text}")]
    other = word[:-1] + ("1" if word[-1] == "0" else "0")
    return [*pairs, (word, word.swapcase()), (word, other), (text + word, f"{text}{word[:-1]}x")]


@functools.lru_cache(maxsize=256)
def _sorted_out(lesson: str, function: str, found: tuple[str | int, ...]) -> Literals:
    code, cells = _of_the_lesson(lesson)
    # A number is the lesson's own only where a solution that this function uses has it.
    used = {function, *(str(x).removesuffix(NAME_MARK) for x in found)}
    known = {x for names, literals in cells if not names or names & used for x in literals}
    own = [x for x in found if x not in known and not str(x).endswith(NAME_MARK)]
    texts = [x for x in own if isinstance(x, str) and not _is_in(code, x)]
    twins = (pair for name, pair in CONFUSED_BY if name + NAME_MARK in found and name not in code)
    words = [text for text in texts if text.count(" ") <= MAX_SPACES]
    words += [word for text in texts if _IS_PATTERN.search(text) for word in matches(text)]
    words += [x for text in texts for x in re.findall(r"'([^' ]+)'", text) if not _is_in(code, x)]
    words = [word for word in words if len(word) <= MAX_WORD and not _SURROGATE.search(word)]
    numbers = {int(x) for text in texts for x in re.findall(r"(?<![\w-])[0-9]{1,9}\b", text)}
    numbers |= {abs(x) for x in own if isinstance(x, int)}
    words = list(dict.fromkeys(words))[:MAX_WORDS]
    return Literals(tuple(words), tuple(sorted(numbers - {0, 1})), tuple(dict.fromkeys(twins)))


@functools.lru_cache(maxsize=4096)  # A class shares most of its words, and `code` can be long.
def _is_in(code: str, text: str) -> bool:
    """Whether the lesson has `text`. A word that is only part of another word does not count."""
    return text in _words_of(code) if text.isalpha() else text in code


@functools.cache
def _words_of(code: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", code))


@functools.cache
def _of_the_lesson(lesson: str) -> tuple[str, list[tuple[set[str], set[str | int]]]]:
    """Returns the lesson's own code. For each cell, it also gives its answers and its literals."""
    source = Source(lesson)
    beside = (file.read_text("utf-8") for file in source.extra_files if file.suffix == ".py")
    parts = [*beside, *source.given, *source.solutions.values()]
    answers = source.lesson.rubric.answers.keys()
    cells = [(answers & defined(x), set(flattened([compile(x, lesson, "exec")]))) for x in parts]
    return "\n".join(parts), cells


def matches(pattern: str) -> list[str]:
    """Returns a few different texts that match a regular expression, the same ones each time.

    >>> [bool(re.fullmatch("mcp__[a-z]+__|x{2}", text)) for text in matches("mcp__[a-z]+__|x{2}")]
    [True, True, True]
    >>> matches("(")
    []
    """
    try:
        tree, dice = _parser.parse(pattern), random.Random(pattern)
        texts = ["".join(itertools.islice(_pieces(tree, dice), MAX_NODES)) for _ in range(8)]
    except (re.error, ValueError, OverflowError, RecursionError):
        return []
    return list(dict.fromkeys(filter(None, texts)))[:3]


def _pieces(tree: Any, dice: random.Random) -> Iterator[str]:
    """Yields something for every node, so that the caller can stop a pattern that never ends."""
    for kind, value in tree:
        yield ""
        if kind.name == "LITERAL":
            yield chr(value)
        elif kind.name == "RANGE":
            yield chr(dice.randint(*value))
        elif kind.name == "CATEGORY":
            yield dice.choice(_CLASSES.get(value.name.removeprefix("CATEGORY_"), "abcxyz"))
        elif kind.name in ("ANY", "NOT_LITERAL"):
            yield dice.choice("abcxyz")
        elif kind.name == "IN" and value[0][0].name == "NEGATE":
            yield dice.choice("xyz\xe9")
        elif kind.name == "IN":
            yield from _pieces([dice.choice(value)], dice)
        elif kind.name == "BRANCH":
            yield from _pieces(dice.choice(value[1]), dice)
        elif kind.name == "SUBPATTERN":
            yield from _pieces(value[-1], dice)
        elif kind.name.endswith("_REPEAT"):
            least, most, repeated = value
            for _ in range(min(dice.randint(least, min(most, least + 3)), MAX_WORD)):
                yield from _pieces(repeated, dice)
