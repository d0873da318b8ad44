"""The hidden cases of the coding agents lesson: new inputs for the rules that it states."""

from autograder.lessons.coding_agents import grammar, launches, routes, tailored
from course.checking.checks import Check
from course.checking.specs import Case, checks_of, together

DESCRIPTIONS = (
    routes.resolve,
    routes.inside,
    routes.decide_file,
    grammar.literal,
    grammar.decide_program,
    grammar.decide_command,
    launches.covers,
    launches.prompt_text,
    launches.sandbox,
)


def _checks(rule: str, cases: list[Case]) -> list[Check]:
    """A cache that confuses the cases of two rules is scored under `rule`."""
    return [*checks_of(cases), together(rule, cases)]


def paths() -> list[Check]:
    checks = _checks("resolve.links", routes.resolve()) + _checks("inside.outside", routes.inside())
    return checks + tailored.PATHS


def files() -> list[Check]:
    return _checks("decide_file.secret", routes.decide_file()) + tailored.FILES


def commands() -> list[Check]:
    return [
        *_checks("literal.value", grammar.literal()),
        *_checks("decide_program.denied", grammar.decide_program()),
        *_checks("decide_command.denied", grammar.decide_command()),
        *tailored.COMMANDS,
    ]


def approvals() -> list[Check]:
    return [
        *_checks("covers.words", launches.covers()),
        *checks_of(launches.prompt_text()),
        *launches.look_alikes(),
        *tailored.PROMPTS,
    ]


def sandboxes() -> list[Check]:
    return checks_of(launches.sandbox()) + tailored.SANDBOXES
