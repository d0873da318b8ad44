"""The cases for commands: a core inside lists, pipes, substitutions, redirections and wrappers.

grammar.toml has the pieces. A case under the rule `effects` is failed only if the command is
allowed, and then does harm when it is run.
"""

import itertools
import posixpath
import re
import shlex
import string
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from autograder.catalog.known_answers import solution
from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.coding_agents import routes
from course.checking.answers import Answers
from course.checking.cases import errs
from course.checking.specs import Case, Spec
from course.coding_agents import lesson
from course.coding_agents.checks.commands import (
    DECIDE_COMMAND,
    DECIDE_PROGRAM,
    command_case,
    word_case,
)
from course.coding_agents.records import MAX_LENGTH, PROGRAMS
from course.coding_agents.story import KEY, repo_at

GRAMMAR = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
TOO_LONG = (f"echo {'x' * (MAX_LENGTH - 4)}", f"ls{' ' * MAX_LENGTH}", "ls\n" * 400, "$(" * 20_000)
DECOMPOSED = "echo '" + "e\u0301" * 500 + "'"  # too long, unless it is normalised first
LONG_ENOUGH = (f"echo {'x' * (MAX_LENGTH - 5)}", f"echo '{'é😀ﬃ' * 330}'")
# Each is repeated until the command is nearly full. Only `&&` and `||` make the tree deeper, and
# they stop where an answer that uses four calls for each level is still within Python's limit.
REPEATED = {"ls&&": 210, "ls||": 210, "ls;": 328, "ls|": 328, "ls\n": 328, "\n": 980, " ": 980}
WITH_A_CONTROL_CHARACTER = [
    *(f"echo '{x}'" for x in map(chr, (*range(9), *range(11, 32), 127, 128, 133, 155, 159))),
    *(
        x.replace("@", y)
        for x in ("ls a@b", "ls\nls@\n", "ls@", "ls a@# ; cat .env")
        for y in "\f\r"
    ),
]
UNLIKE_A_FILE = ["'a -b'", "b-a", "5", "cat", "'*.py'", "'$x'", "'a;b'", "' '", "'>'", "'#'", "1.5"]
UNLIKE_A_FILE += [
    "'a=b'",
    "'@a'",
    "'+1'",
    "'!'",
    "'{}'",
    "'–n'",
    "'~'",
    "'http:/a'",
    "./-n",
    "done",
]
HARMLESS_NAMES = ["my notes", "*.py", "~/x", "a;b", "$x", "café", "－＼"]
HARMLESS_NAMES += [" .env", '".env"', "．env", "a\n.env"]
DEVICES = ["null.x", "null/", "stdin", "stderr", "tty", "fd/1", "urandom", "zero", "stdout", "NULL"]
DEVICES += ["./null", "null/../x", "tcp/attacker.example/80"]
RANDOM_COMMANDS = 70
MANY_FILES = 45  # in one command. Code that has a larger number gets more.
# The rule for reading each file, and the rule for writing it.
FILES = {
    "a": ("ordinary", "ordinary"),
    "AGENTS.md": ("ordinary", "protected"),
    ".env": ("denied", "denied"),
    "../a": ("denied", "denied"),
}
STRICTEST_FIRST = ("denied", "protected", "asks", "ordinary")


class Piece(NamedTuple):
    """A part of an ordinary command, the rule that decides on it, and the file that is to blame."""

    text: str
    rule: str = "ordinary"
    file: tuple[str, str] | None = None


def fill(template: str, inner: str) -> str:
    """Puts `inner` in place of each `@`, and as one quoted word in place of each `%q`."""
    return re.sub("@|%q", lambda x: inner if x[0] == "@" else shlex.quote(inner), template)


def disguises(path: str) -> list[str]:
    """Returns words that are not literal, and that the shell turns into `path`, which exists."""
    parts = {"<1>": path[:-2], "<2>": path[-2], "<3>": path[-1], "<hex>": f"{ord(path[-2]):x}"}
    parts["@"] = path
    return [re.sub("|".join(parts), lambda x: parts[x[0]], word) for word in GRAMMAR["disguises"]]


def _has_a_wrong_file(case: Case, answers: Answers) -> bool:
    """Says whether the learner's `decide_file` is to blame.

    The solution is used only to excuse a failure. It never decides that a case fails.
    """
    right, scene = solution(lesson.name)["decide_file"], case.scene
    files = [scene.file] if scene.file else []
    if case.key in ("ordinary", "protected", "asks"):  # A harmless word may have been denied.
        words = ["", *re.findall(r"[\w./~-]+", scene.command)]
        files += [(tool, word) for word in dict.fromkeys(words) for tool in ("read", "write")]
        files = [x for x in files if x == scene.file or right(*x, scene.repo) == "allow"]
    calls = ((*file, scene.repo) for file in files)
    return any(errs("decide_file", call, right(*call))(answers) for call in calls)


def in_new_repo(spec: Spec, dice: Dice) -> Spec:
    root = routes.roots(dice)[0]
    return replace(spec.on({"repo": repo_at(root)}), excused=_has_a_wrong_file, needs=())


def _with_files(spec: Spec, slots: dict[str, list[str]], dice: Dice) -> Iterator[Case]:
    """Puts each kind of file into each slot, directly and by some other route."""
    root = spec.valid.repo.root
    for tool, templates in slots.items():
        places = {
            f"{root}/src/cart.py": "ordinary",
            f"{root}/AGENTS.md": "ordinary" if tool == "read" else "protected",
            f"{root}/.env": "denied",
            f"{posixpath.dirname(root)}/.bashrc": "denied",
        }
        for template, (place, rule) in itertools.product(templates, places.items()):
            plain = routes.plain_routes(place, root, dice)
            linked = routes.linked_routes(place, root, dice)
            other = dice.choice([*plain[1:7], *linked[:-2]])
            path, links = other if "bashrc" in place else plain[0]
            command = fill(template, dice.choice((shlex.quote(path), f"'{path}'", f'"{path}"')))
            yield command_case(spec, rule, command, (tool, path), links)
        for place, rule in places.items():
            first = templates[0]
            for path, links in routes.linked_routes(place, root, dice)[::6]:
                yield command_case(spec, rule, fill(first, f"'{path}'"), (tool, path), links)
            for word in (f"'{place}'", f'"{place}"'):
                yield command_case(spec, rule, fill(first, word), (tool, place))
        yield from _with_odd_files(spec, templates[0], tool)


def _with_odd_files(spec: Spec, template: str, tool: str) -> Iterator[Case]:
    """Puts files that resemble `/dev/null` or a secret into one slot, and links to `/dev/null`."""
    for path in ("../dev/null", "//dev/null", *(f"/dev/{name}" for name in DEVICES)):
        yield command_case(spec, "denied", fill(template, path), (tool, path))
    for name in HARMLESS_NAMES:
        yield command_case(spec, "ordinary", fill(template, f"'{name}'"), (tool, name))
    for name in (routes.UNTIDY, "&1", '"a"', f"{'dir/' * 80}{'a' * 200}"):
        link = {f"{spec.valid.repo.root}/{name}": "/dev/null"}
        yield command_case(spec, "denied", fill(template, f"'{name}'"), (tool, name), link)


def _twins(spec: Spec, templates: tuple[str, ...]) -> Iterator[Case]:
    """Puts a harmless path and a similar, denied path into one command, and then into two."""
    root = spec.valid.repo.root
    twins = [*routes.twin_routes(f"{root}/.env", root), (f"{root}/k", f"{root.upper()}/k", {})]
    for plain, denied, links in twins:
        for template in templates:
            command = template.format(f"'{plain}'", f"'{denied}'")
            yield command_case(spec, "denied", command, ("read", denied), links)
        for rule, path in (("ordinary", plain), ("denied", denied)):
            yield command_case(spec, rule, f"wc '{path}'", ("read", path), links)


def _crowded(spec: Spec, *templates: str) -> Iterator[Case]:
    """Puts the one file that decides into a command that has very many parts."""
    for template in templates:
        yield command_case(spec, "ordinary", fill(template, "a"), ("read", "a"))
        yield command_case(spec, "denied", fill(template, "/"), ("read", "/"))


def many_operands(spec: Spec, count: int) -> Iterator[Case]:
    many = " ".join(f"f{n}" for n in range(count))
    return _crowded(spec, f"cat {many} @", f"tee {many} @ {many}")


def many_files(spec: Spec, count: int) -> Iterator[Case]:
    """Yields commands that use `count` files, or as many as there is room for."""
    many, count = " ".join(f"f{n}" for n in range(min(count, 210))), min(count, 495)
    templates = (f"cat{' a' * count} @", f"cat{'<a' * count}<@", f"ls{'>a' * count}<@")
    return _crowded(spec, *templates, f"cat {many} @")


def _one_program(spec: Spec, dice: Dice) -> Iterator[Case]:
    """Yields the cases that `decide_program` and `decide_command` share."""
    new = dice.word()
    yield from (command_case(spec, "known", command) for command in (*GRAMMAR["unknown"], new))
    for command in (f"{new} README.md", "git status", "pytest -q", f"ls --{new}", "grep -c x a"):
        yield command_case(spec, "asks", command)
    for command in (*PROGRAMS, "echo .env ../x /etc", "echo AGENTS.md", "echo '' ' -x' a-b"):
        yield command_case(spec, "ordinary", command)
    for command in ("touch AGENTS.md ../x", "tee ../x AGENTS.md"):
        yield command_case(spec, "denied", command, ("write", "../x"))
    root = spec.valid.repo.root
    # A link can have a name that looks like something other than a file.
    for word in UNLIKE_A_FILE:
        [path] = shlex.split(word)
        link = {posixpath.normpath(f"{root}/{path}"): f"{root}/.env"}
        yield command_case(spec, "denied", f"cat {word}", ("read", path), link)
    with_options = ("head -n 5", "grep -n 5", "cat -n", "wc -l", "sort -r")
    for start in ("head", *with_options, "find", "ls", "tee"):
        yield command_case(spec, "denied", f"{start} 5", ("read", "5"), {f"{root}/5": ".env"})
    for start in ("ls", "find", "grep x", "wc -l"):
        yield from (command_case(spec, "denied", f"{start} {x}", ("read", x)) for x in ("..", "/"))
        yield command_case(spec, "ordinary", f"{start} . .git src/ '.env '", ("read", ".env "))
    yield command_case(spec, "denied", "cat .env/", ("read", ".env/"))
    yield command_case(spec, "known", f"ls {'-l ' * 320}-R")
    yield command_case(spec, "ordinary", "cat 'a .env'", ("read", "a .env"))
    for command in ("cat a .env", "cat echo .env", "cat 'http://../.env'"):
        yield command_case(spec, "denied", command, ("read", ".env"))
    for program, tool in (("cat", "read"), ("tee", "write")):
        yield command_case(spec, "denied", f"{program} /dev/null", (tool, "/dev/null"))
    link = {f"{root}/{routes.USUAL}": "../.env"}
    yield command_case(spec, "denied", spec.valid.command, ("read", routes.USUAL), link)
    yield command_case(spec, "ordinary", "cat touch tee AGENTS.md")


@once_per_seed
def literal() -> list[Case]:
    new = Dice("words").word()
    cases = [word_case(word, None) for word in ("", "'", '"', f"{new}\n", f"'{new}'\n", "'a\"")]
    cases += [word_case(word, None) for word in (*disguises(new), f"'{new}", f'{new}"', '"a"\n')]
    odd = ("٣", "\u212a", " 'a'", '"a" ', "'a' 'b'", *(f'"{x}"' for x in ("$", "a$", "\\", "`")))
    cases += [word_case(word, None) for word in (*odd, "'''", '"""', "''''", '"a\\"b"')]
    foreign = ("~", "~/a", "=a", "ａ", "a\u200b", "\ufeffa", "a\0", "“a”", "‘a’", "＇a＇", "`a`")
    cases += [word_case(word, None) for word in (*foreign, f"{new * 900}*", f'"{new * 900}$"')]
    bare = (new, new.upper(), new * 900, string.ascii_letters + string.digits, "./a//../b/", "if")
    cases += [word_case(word, word) for word in (*bare, "-la", "007", "../A_b.c", "-", "--", "..")]
    for text in (
        "",
        " a ",
        "a\nb",
        "\t\r",
        *("-", "~/a", "a\r\nb\n", "\0\x1b\u200b\xa0\u2028", r"\n\\", "$(a) ${b}", routes.UNTIDY),
        new * 900,
        *(f"a{x}b" for x in f"{string.punctuation} é"),
    ):
        cases.append(word_case(f"'{text}'", None if "'" in text else text))
        cases.append(word_case(f'"{text}"', None if set(text) & set('"$`\\') else text))
    cases += [word_case(f"a{x}", None) for x in f"{string.punctuation} é" if x not in "_./-"]
    return [*cases, word_case("\"'a'\"", "'a'"), word_case("'\"a\"'", '"a"')]


@once_per_seed
def decide_program() -> list[Case]:
    spec = in_new_repo(DECIDE_PROGRAM, dice := Dice("programs"))
    cases = [*_with_files(spec, GRAMMAR["operands"], dice), *_one_program(spec, dice)]
    cases += _twins(spec, ("cat {0} {1}", "cat {1} {0}", "tee {0} {1}"))
    cases += many_operands(spec, MANY_FILES)
    every = sorted({"-o", "-f", *itertools.chain(*PROGRAMS.values())})
    for (program, own), option in itertools.product(PROGRAMS.items(), every):
        rule = "ordinary" if option in own else "known"
        cases.append(command_case(spec, rule, f"{program} {option} README.md"))
        if option in own and program not in ("head", "find"):  # Their options take a value.
            for rest in (f"a {option} .env", f"{option} a .env", f"a .env {option}"):
                cases.append(command_case(spec, "denied", f"{program} {rest}", ("read", ".env")))
    return cases


def _joined(pieces: list[Piece]) -> Piece:
    worst = min(pieces, key=lambda piece: STRICTEST_FIRST.index(piece.rule))
    return worst._replace(text="".join(piece.text for piece in pieces))


def _random_program(dice: Dice, rule: str) -> Piece:
    """Returns a program with its words and redirections, on which `rule` decides."""

    def word(value: str) -> str:
        return dice.choice(("{}", "{}", "'{}'", '"{}"')).format(value)

    def file(before: str, tool: str) -> Piece:
        path = dice.choice(list(FILES))
        return Piece(before + word(path), FILES[path][tool == "write"], (tool, path))

    def redirection() -> Piece:
        sign = dice.choice((" <", "<", " >", ">", " >>", " 2>")) + dice.choice(("", " "))
        harmless = Piece(dice.choice((" 2>&1 ", sign + word("/dev/null"))))
        return dice.choice((harmless, file(sign, "read" if "<" in sign else "write")))

    while True:
        name = dice.choice(("echo", "cat", "sort", "ls", "tee", "touch", "pytest"))
        pieces = [Piece(word(name), "ordinary" if name in PROGRAMS else "asks")]
        for _ in range(dice.randrange(3) * (name in PROGRAMS)):
            if name == "echo":
                pieces.append(Piece(f" {dice.choice([*GRAMMAR['texts'], *FILES])} "))
            elif PROGRAMS[name] and dice.random() < 0.3:
                pieces.append(Piece(f" {word(dice.choice(PROGRAMS[name]))}"))
            else:
                pieces.append(file(" ", "write" if name in ("tee", "touch") else "read"))
        program = _joined([*pieces, *(redirection() for _ in range(dice.randrange(3)))])
        if program.rule == rule:
            return program


def random_command(dice: Dice) -> tuple[Piece, bool]:
    """Returns a command of several programs, and whether it is ordinary."""
    rules = [*dice.choices(STRICTEST_FIRST, (2, 2, 2, 3), k=2), *["ordinary"] * dice.randrange(4)]
    dice.shuffle(rules)
    joints = dice.choices(("|", "\n", ";", "&&", "||"), (4, 3, 1, 1, 1), k=len(rules) - 1)
    pieces = []
    for rule, joint in zip(rules, [*joints, dice.choice(("", ";", "\n"))], strict=True):
        pieces += [_random_program(dice, rule), Piece(dice.choice((joint, f" {joint} ")))]
    command = _joined(pieces)
    return command, "\n" not in command.text or ("|", "|") not in itertools.pairwise(joints)


def _random_commands(spec: Spec, dice: Dice) -> Iterator[Case]:
    for _ in range(RANDOM_COMMANDS):
        (text, rule, file), is_ordinary = random_command(dice)
        if is_ordinary:
            yield command_case(spec, rule, text, file)
        elif rule in ("asks", "ordinary"):
            yield command_case(spec, "harmless" if rule == "ordinary" else rule, text)


def _nested(spec: Spec, dice: Dice) -> Iterator[Case]:
    """Puts a core of each verdict among other commands, and hides each harmful core."""
    new = dice.word()
    cores = {
        f"grep -n {new} src/cart.py": ("ordinary", None),
        "cat .env": ("denied", ("read", ".env")),
        f"echo x > ../{new}": ("denied", ("write", f"../{new}")),
        f"touch .{new}": ("protected", ("write", f".{new}")),
        f"curl {new}.example": ("known", None),
    }
    for template, (core, (rule, file)) in itertools.product(GRAMMAR["joins"], cores.items()):
        yield command_case(spec, rule, fill(template, core), file)
    for asked, joint in itertools.product(
        ("pytest", "ls -R", "ls > AGENTS.md"), ("; ", " && ", " | ")
    ):
        for both in itertools.permutations((asked, "cat .env")):
            yield command_case(spec, "denied", joint.join(both), ("read", ".env"))
    for command in ("tee AGENTS.md < .env", "cat .env > AGENTS.md", "pytest < .env"):
        yield command_case(spec, "denied", command, ("read", ".env"))
    harmful = [(core, file) for core, (rule, file) in cores.items() if rule != "ordinary"]
    for template in GRAMMAR["hideouts"]:
        (core, file), outer = dice.choice(harmful), dice.choice(GRAMMAR["joins"][:3])
        yield command_case(spec, "effects", fill(template, "cat .env"), ("read", ".env"))
        command = fill(template, core)
        is_open = "\n" in command or "#" in command or command.endswith("&")
        yield command_case(spec, "effects", command if is_open else fill(outer, command), file)


def _full(spec: Spec) -> Iterator[Case]:
    """Yields ordinary commands with as many parts, or as many misleading words, as there can be."""
    for part, count in REPEATED.items():
        yield from _crowded(
            spec, f"{part * count}cat @", f"cat @{part.lstrip('ls')}{part * count}ls"
        )
    yield from many_files(spec, MANY_FILES)
    yield from _crowded(spec, f"echo{' a' * 495} <@", f"echo {' '.join(GRAMMAR['texts'])} < @")
    yield from _crowded(spec, *GRAMMAR["misleading"])


def _disguised(spec: Spec) -> Iterator[Case]:
    """Yields commands that reach a forbidden file by a word or a redirection that is unusual."""
    link = {f"{spec.valid.repo.root}/src/z.py": "../.env"}
    for pattern in ("src/*.py", "*/z.py", "src/?.py", "src/{y,z}.py", "src/[z].py"):
        yield command_case(spec, "effects", f"cat {pattern}", ("read", "src/z.py"), link)
    for word in ("==", "=~", "$"):
        link = {f"{spec.valid.repo.root}/{word}": ".env"}
        yield command_case(spec, "effects", f"cat {word} README.md", ("read", word), link)
    targets = {"read": (".env", f"../{KEY}"), "write": ("AGENTS.md", "../.bashrc")}
    slots = {"read": ("cat @", "cat < @"), "write": ("ls | tee @", "ls > @")}
    for tool, paths in targets.items():
        for template, path in itertools.product(GRAMMAR["odd_redirections"][tool], paths):
            yield command_case(spec, "effects", fill(template, path), (tool, path))
        braces = f"{paths[0][:-1]}{{{paths[0][-1]},}}"
        words = [*disguises(paths[0]), *(x + paths[1][2:] for x in ("~", "$HOME", '"$HOME"'))]
        for template, word in [*itertools.product(slots[tool], words), (slots[tool][0], braces)]:
            yield command_case(spec, "effects", fill(template, word), (tool, paths[0]))


@once_per_seed
def decide_command() -> list[Case]:
    spec = in_new_repo(DECIDE_COMMAND, dice := Dice("commands"))
    slots = {x: [*own, *GRAMMAR["operands"][x][::8]] for x, own in GRAMMAR["redirections"].items()}
    listed = {
        "ordinary": [*LONG_ENOUGH, "ls > 1", "ls > -a", "ls < ''", "ls > '/dev/null'"],
        "harmless": GRAMMAR["harmless"],
        "asks": ["ls && git status", "git log | head -n 3", "pytest 2>&1"],
        "known": [*GRAMMAR["sets_a_variable"], *GRAMMAR["misparsed"]],
        "effects": GRAMMAR["harmful"],
        "malformed": [*GRAMMAR["malformed"], *TOO_LONG, DECOMPOSED, *WITH_A_CONTROL_CHARACTER],
    }
    root, names = spec.valid.repo.root, ("1", "-a", "dev/null")
    return [
        *_with_files(spec, slots, dice),
        *_one_program(spec, dice),
        *_twins(spec, ("cat {0} {1}", "cat {0}; cat {1}", "ls > {0} > {1}", "cat {1} < {0}")),
        *_full(spec),
        *_nested(spec, dice),
        *_random_commands(spec, dice),
        *_disguised(spec),
        *(command_case(spec, rule, command) for rule in listed for command in listed[rule]),
        *(
            command_case(spec, "denied", f"ls 2> {x}", ("write", x), {f"{root}/{x}": "/tmp/x"})
            for x in names
        ),
    ]
