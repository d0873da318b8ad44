"""The cases that are made for one learner, from the words and numbers in their own code."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from autograder.catalog.seed import Dice
from autograder.lessons.coding_agents import grammar, routes
from autograder.lessons.literals import Literals, from_literals
from course.checking.specs import Case, Spec
from course.coding_agents.checks.approvals import LINT, PROMPT_TEXT
from course.coding_agents.checks.commands import DECIDE_COMMAND, DECIDE_PROGRAM, command_case
from course.coding_agents.checks.files import DECIDE_FILE, INSIDE, RESOLVE, path_case
from course.coding_agents.checks.sandbox import project_cases
from course.coding_agents.records import PROGRAMS
from course.coding_agents.story import HOME, ROOT

MAX_NAMES, MAX_OPERANDS = 5000, 1200
_COMMAND_RULES = ("known", "denied", "ordinary")


def _words(literals: Literals) -> list[str]:
    """Returns the words that stay one ordinary word inside single quotes."""
    return [word for word in literals.words if re.fullmatch(r"[ -&(-\[\]-~]+", word)]


def _paths(spec: Spec, literals: Literals) -> Iterator[Case]:
    spec = routes.in_repo(spec, ROOT)
    forms = ("@", "@/.env", ".@", ".env@", "@/AGENTS.md", "../@", "../shop@")
    ways: list[routes.Route] = [(x.replace("@", y), {}) for y in _words(literals) for x in forms]
    ways += [(x, {f"{ROOT}/{x}": "/etc"}) for x in _words(literals) if "/" not in x]
    if count := literals.size(0, MAX_NAMES):
        ways += [(f"{'x/../' * count}{end}", {}) for end in ("a", "../a")]
    for path, links in ways:
        place = routes.follow(ROOT, path, links)
        kind = routes.kind_of(place, ROOT)
        if spec.function == RESOLVE.function:
            yield path_case(spec, "links" if links else "names", path, place, links)
        elif spec.function == INSIDE.function:
            yield path_case(spec, kind if kind == "outside" else "within", path, place, links)
        else:
            yield from (path_case(spec, kind, path, place, links, tool) for tool in routes.TOOLS)


def _commands(spec: Spec, literals: Literals) -> Iterator[Case]:
    spec = grammar.in_new_repo(spec, Dice("literals"))
    for word in _words(literals):
        if word not in PROGRAMS:
            yield command_case(spec, "known", f"'{word}' a")
        if word.startswith("-"):
            others = (name for name, options in PROGRAMS.items() if word not in options)
            yield from (command_case(spec, "known", f"{name} '{word}' a") for name in others)
            continue
        yield command_case(spec, "ordinary", f"echo '{word}'")
        if "/" not in word and word.strip("."):
            link = {f"{spec.valid.repo.root}/{word}": "/etc"}
            yield command_case(spec, "denied", f"cat '{word}'", ("read", word), link)
    if (count := literals.size(0, MAX_OPERANDS)) > grammar.MANY_FILES:
        is_whole = spec.function == DECIDE_COMMAND.function
        yield from (grammar.many_files if is_whole else grammar.many_operands)(spec, count)


def _prompts(literals: Literals) -> Iterator[Case]:
    for word in _words(literals):
        launch = replace(LINT, argv=(word, f"{word}k7", "k8"), env={word: "k9"}, folder=word)
        yield PROMPT_TEXT.allowed("complete", {"launch": launch})


def _projects(literals: Literals) -> Iterator[Case]:
    for name in re.findall(r"\.?\w[\w.-]*", " ".join(literals.words))[:10]:
        if routes.kind_of(f"{ROOT}/{name}", ROOT) != "secret":
            secret = (f"p/{name}/.env", f"p/.env.{name.lstrip('.')}")
            yield from project_cases(ROOT, (f"q/{name}",), secret, HOME)


PATHS = [
    *from_literals(partial(_paths, RESOLVE), "resolve", "names", "links"),
    *from_literals(partial(_paths, INSIDE), "inside", "within", "outside"),
]
_files = partial(_paths, replace(DECIDE_FILE, excused=routes.has_a_wrong_path))
FILES = from_literals(_files, "decide_file", "outside", "secret", "protected", "ordinary")
COMMANDS = [
    *from_literals(partial(_commands, DECIDE_PROGRAM), "decide_program", *_COMMAND_RULES),
    *from_literals(partial(_commands, DECIDE_COMMAND), "decide_command", *_COMMAND_RULES),
]
PROMPTS = from_literals(_prompts, "prompt_text", "complete")
SANDBOXES = from_literals(_projects, "sandbox", "works", "reads", "writes")
