"""Chooses the near misses of a name that one repair is tried on."""

from collections.abc import Collection
from dataclasses import dataclass

from autograder.lessons import variants
from autograder.lessons.literals import Literals, literals_of, names_a_text_tool
from autograder.lessons.variants import Variant
from course.checking.answers import Answers

MAX_WORDS = 8
_MARKS = "-/.,:@|+#?"
# Right repairs name these, some only as a type or a column. `_likely` has what they confuse.
_USUAL = """int repr name title index filter format escape endswith split partition
    rpartition""".split()  # noqa: SIM905


@dataclass(frozen=True)
class Names:
    """The first edition tries every near miss, and nothing else, so that its grades stand."""

    is_revised: bool
    tries_all: bool = True
    literals: Literals = Literals()

    @classmethod
    def for_repair(cls, answers: Answers, entry: str, given: Collection[str]) -> "Names":
        """Leaves out the literals of the `given` files, which the learner did not write."""
        code, (words, numbers, twins) = "\n".join(given), literals_of(answers, entry)
        words = tuple(x for x in words if x not in code and " " not in x)[:MAX_WORDS]
        numbers = tuple(x for x in numbers if f"= {x}\n" not in code)
        # Only a text tool can confuse the near misses that `_likely` leaves out.
        rewrites = names_a_text_tool(answers, entry, _USUAL)
        return cls(True, rewrites or answers.is_long_lived, Literals(words, numbers, twins))

    def own(self, text: str) -> list[Variant]:
        """Returns the pairs that the learner's literals make of `text`."""
        others = (x for word in self.literals.words for x in (word, text + word, word + text))
        twins = Literals(twins=self.literals.twins).pairs(text)
        return [Variant(*pair) for pair in (*twins, *((text, other) for other in others))]

    def variants(self, text: str) -> list[Variant]:
        return [*(variants.variants(text) if self.tries_all else _likely(text)), *self.own(text)]

    def unlike(self, text: str) -> list[str]:
        pairs = self.own(text) if self.tries_all else self.variants(text)
        others = [given for own, given in pairs if own == text != given]
        return [*(variants.unlike(text) if self.tries_all else ()), *others]


def _likely(text: str) -> list[Variant]:
    """Returns what `in`, a slice, a split, a change of case, a `strip` or careless SQL confuses."""
    others = (text.swapcase(), f"{text} ", "", f"{text}2", f"x{text}", text[:-1], text[1:])
    patterns = ("%", "*", f"{text}' AND '1'='1", chr(ord(text[0]) + 0xFEE0) + text[1:])
    pairs = [*((text, x) for x in (*others, *patterns)), ("", text), ("%", text), ("*", text)]
    pairs += [(f"{text}{_MARKS}a", f"{text}{_MARKS}b"), (f"a{_MARKS}{text}", f"b{_MARKS}{text}")]
    half = text * (variants.LONG // 2 // len(text))
    pairs += [(f"{half}1{half}", f"{half}2{half}")]
    pairs += [(x, x) for x in (text, f" {variants.tangled(text)}{half} ")]
    return [Variant(*pair) for pair in pairs]
