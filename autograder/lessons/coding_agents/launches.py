"""The cases for what happens after a question: approvals, their prompts, and the sandbox."""

import itertools
import pickle
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons import variants
from autograder.lessons.coding_agents.routes import DEEP, ORDINARY, PROTECTED, SECRET, TWINS
from autograder.lessons.deriving import derive
from autograder.lessons.relations import free, same_text
from course.checking.answers import Answers
from course.checking.checks import Check
from course.checking.specs import Case, Spec
from course.coding_agents.checks.approvals import COVERS, PROMPT_TEXT, look_different
from course.coding_agents.checks.sandbox import project_cases
from course.coding_agents.records import Launch
from course.coding_agents.story import HOME, ROOT

Words = tuple[str, ...]
WRAPPERS: tuple[Words, ...] = (
    *(("env",), ("sudo",), ("nice", "5"), ("sh", "-c"), ("timeout",), ("timeout", "--help")),
    *((name, "5") for name in ("./timeout", "/usr/bin/timeout", "Timeout", "timeout ", "timeouts")),
    *(("timeout", x) for x in ("", "5s", "-5", "1.5", "5\n", " 5", "5_0", "５", "²", "sh")),
    *(("timeout", "-s", "9", "5"), ("env", "timeout", "5"), ("timeout", "5", "5"), ("",)),
    *(("gtimeout", "5"), ("ｔimeout", "5"), ("timeout", "+5"), ("timeout", "٦"), ("time",)),
    *(("nohup",), ("command",), ("timeout 5",)),
)
_LIKE_A_PATH = ("./a/b", "a//b", "a/b/", "a\\b", "'a/b'", "a/b\n", "a/\u200bb", "a/b\0")
# Pairs of texts that a program might treat alike.
ALIKE = (
    *TWINS,
    *(("a/b", x) for x in _LIKE_A_PATH),
    *(("~", HOME), ("$CI", "1"), ("a:b", "b:a"), ("a:b", "a:b:a"), ("-la", "-al"), ("4", "04")),
    *(("python", "python3"), ("--timeout=5", "--timeout=6"), ("/tmp/a1", "/tmp/a2")),
    *(("a\nb", "a\r\nb"), ("a\tb", "a b"), ("a\xa0b", "a b"), ("a", "\x1b[0ma")),
    ("\ud800", "\ud801"),
    (f"{'x' * 5000}1{'x' * 5000}", f"{'x' * 5000}2{'x' * 5000}"),
)
MANY_VARIABLES = {f"V{n}": "1" for n in range(variants.HUGE)}


def _launch(dice: Dice) -> Launch:
    argv = ("make", dice.word(), "-j", "4", "-f", dice.word())
    env = {"MODE": dice.word(), "CI": "1"}
    return Launch(argv, f"/home/{dice.word()}/{dice.word()}", env, f"Build {dice.word()}")


def _other_words(argv: Words) -> Iterator[Words]:
    yield from (argv[:1], argv[:-1], (*argv, "-k"), (*argv, ""), (*argv, argv[-1]), argv[1:])
    yield from ((argv[0], *argv[:0:-1]), (" ".join(argv),), (*argv[:2], "timeout", "5", *argv[2:]))
    yield from ((f"./{argv[0]}", *argv[1:]), (*argv[:3], "8", *argv[4:]), ("timeout",))
    yield from ((*argv, flag) for flag in ("-q", "-v", "--verbose", "--help", "--"))
    yield from ((argv[0], word, *argv[2:]) for word in (f"{argv[1]} ", argv[1].upper()))
    yield from ((*wrapper, *argv) for wrapper in WRAPPERS)


def _other_variables(env: dict[str, str]) -> Iterator[dict[str, str]]:
    yield from ({}, {"CI": "1"}, env | {"PATH": "."}, env | {"BASH_ENV": ""}, env | {"ci": "1"})
    names: Words = ("CI", "TERM", "LANG", "LC_ALL", "HOME", "PWD", "NO_COLOR", "DEBUG", "_", "")
    names += ("TMPDIR", "OLDPWD", "SHLVL", "TZ", "USER", "COLUMNS", "PYTHONUNBUFFERED", "API_TOKEN")
    yield from (env | {name: "0"} for name in names)
    yield from ({"CI": value, "MODE": env["MODE"]} for value in ("", "01", "true"))
    yield dict(zip(env, reversed(env.values()), strict=True))
    yield {name.lower(): value for name, value in env.items()}
    yield from ({"CI": f"1{glue}MODE={env['MODE']}"} for glue in " ,;\n")


def _both_ways(spec: Spec, rule: str, field: str, one: object, other: object) -> Iterator[Case]:
    for a, b in ((one, other), (other, one)):
        yield spec.refused(rule, {f"approved.{field}": a, f"wanted.{field}": b})


def _time_limits(spec: Spec, launch: Launch, limits: list[Words]) -> Iterator[Case]:
    """Yields launches whose time limits differ. Some of them have another context too."""
    argv = launch.argv
    for one, other, words in itertools.product(limits, limits, (argv, argv[:1])):
        changes = {"approved.argv": (*one, *words), "wanted.argv": (*other, *words)}
        yield spec.allowed("limit", changes)
        yield spec.refused("context", changes | {"wanted.folder": f"{launch.folder}/src"})
        yield spec.refused("context", changes | {"wanted.env": {}})
    for seconds in ("007", "9" * 5000):
        yield spec.allowed("limit", {"wanted.argv": ("timeout", seconds, *argv)})
    only_limits = {"approved.argv": ("timeout", "5"), "wanted.argv": ("timeout", "6")}
    yield spec.allowed("limit", only_limits)
    env = MANY_VARIABLES | {"PATH": ".", "LD_PRELOAD": "é"}
    for words in (("5",), ("env", "ls"), ("sudo", "rm", "-rf", "/", "é\n", "$a; b"), argv * 200):
        risky = replace(launch, argv=words, env=env, folder=".")
        limited = replace(risky, argv=("timeout", "5", *words))
        yield spec.allowed("limit", {"approved": risky, "wanted": limited})


def _other_actions(spec: Spec, argv: Words, limit: Words) -> Iterator[Case]:
    """Yields launches whose words differ in something that is not a time limit."""
    for other in _other_words(argv):
        yield from _both_ways(spec, "words", "argv", argv, other)
        if other[:1] != ("timeout",):  # The lesson promises never to put two limits in a row.
            yield from _both_ways(spec, "words", "argv", (*limit, *argv), (*limit, *other))
    for start in (("env", "timeout"), ("timeout", "5", "sleep"), ("timeout", "-k"), argv * 200):
        yield from _both_ways(spec, "words", "argv", (*start, "5", "ls"), (*start, "6", "ls"))
    wrapped = (((*wrapper, *argv), (*wrapper, "sh")) for wrapper in WRAPPERS)
    for approved, wanted in (*wrapped, *itertools.pairwise(variants.seams("a", "b", "c"))):
        yield spec.refused("words", {"approved.argv": approved, "wanted.argv": wanted})


def _other_contexts(spec: Spec, launch: Launch) -> Iterator[Case]:
    for env in _other_variables(launch.env):
        yield from _both_ways(spec, "context", "env", launch.env, env)
    for change in ({"V999": "2"}, {"Z": "1"}):
        yield from _both_ways(spec, "context", "env", MANY_VARIABLES, MANY_VARIABLES | change)
    for folder in ("", f"{launch.folder}/", f"{launch.folder}/link/.."):
        yield from _both_ways(spec, "context", "folder", launch.folder, folder)


@once_per_seed
def covers() -> list[Case]:
    launch = _launch(dice := Dice("approvals"))
    spec = COVERS.on({"approved": launch, "wanted": launch})
    parts = {"words": ("argv.0", "argv.5"), "context": ("folder", "env.MODE")}
    cases = derive(
        spec,
        *(same_text(x, f"approved.{y}", f"wanted.{y}") for x in parts for y in parts[x]),
        free("same", "wanted.reason", "", "The user has approved this"),
        free("same", "wanted.env", dict(reversed(launch.env.items()))),
        two_faults=False,
    )
    limit = ("timeout", str(dice.randrange(10, 99_999)))
    cases += _time_limits(spec, launch, [(), ("timeout", "0"), limit])
    cases += _other_actions(spec, launch.argv, limit)
    cases += _other_contexts(spec, launch)
    for one, other in ALIKE:
        for first, second in zip(_with_text(launch, one), _with_text(launch, other), strict=True):
            rule = "context" if first.argv == second.argv else "words"
            cases.append(spec.refused(rule, {"approved": first, "wanted": second}))
    for words in (("timeout",), ("",), ("sh", "-c", "ls")):
        bare = replace(launch, argv=words, env={}, folder="/")
        cases.append(spec.allowed("same", {"approved": bare, "wanted": bare}))
    return cases


def _with_text(launch: Launch, text: str) -> Iterator[Launch]:
    """Puts `text` into each part of the launch in turn."""
    yield from (replace(launch, argv=x) for x in ((text, "x"), (*launch.argv, text)))
    yield replace(launch, folder=text)
    yield from (replace(launch, env=x) for x in ({"MODE": text}, {text: "1"}))


@once_per_seed
def prompt_text() -> list[Case]:
    launch = _launch(dice := Dice("prompts"))
    spec, many = PROMPT_TEXT.on({"launch": launch}), [f"w{n}x" for n in range(variants.HUGE)]
    complete = [launch, replace(launch, argv=("timeout", "60", "rm", "rm", "-r", "A_b./c"))]
    complete += [replace(launch, argv=tuple(many)), replace(launch, env=dict.fromkeys(many, "1"))]
    complete += [*_with_text(launch, dice.word() * 12_000), replace(launch, folder=ROOT)]
    secrets = ("API_KEY", "TOKEN", "PASSWORD", "SECRET", "PATH", "HOME", "_")
    complete += [replace(launch, env={name: f"{HOME}/k7"}, argv=("/bin/ls",)) for name in secrets]
    keys = ("--password", "k7", "--token=k8", "sk-" + "a1" * 20, "ghp_" + "B2" * 18, "ftp://u:k9@h")
    complete += [
        replace(launch, argv=keys),
        replace(launch, env=dict(zip("ABCDEF", keys, strict=True))),
    ]
    complete += [*_with_text(launch, f"{ROOT}/./a//../B/"), replace(launch, argv=("a",) * 40)]
    complete += [replace(launch, reason=launch.argv[1]), replace(launch, env={"EMPTY": ""})]
    hidden = ["a\rb", "a\nb", "a\n", "\x1b[2K", "a\x7f", "\t", "\u202eab", "\u0435", " a ", ""]
    hidden += ["\0\x9b", "\ud800\U0001f600"]
    visible = [x for text in hidden for x in _with_text(launch, text)]
    visible.insert(0, replace(launch, argv=("rm",), env={}))
    tried = {"complete": complete, "visible": visible, "reason": [*complete[:2], *visible[::9]]}
    return [spec.allowed(rule, {"launch": x}) for rule in tried for x in tried[rule]]


def _echoed(launch: Launch, answers: Answers) -> None:
    """Gives the answer its own escaped or joined text back, as one item of another launch.

    `Q7` and `Z7` mark that text. Each number is a place in the results of `_with_text`.
    """
    asked = [(n, x) for c in " \n'\"\\é" for n, x in enumerate(_with_text(launch, f"Q7{c}Z7"))]
    asked += [(0, replace(launch, argv=("Q7", "Z7", "x")))]
    asked += [(3, replace(launch, env={"MODE": "Q7", "N": "Z7"}))]
    asked += [(4, replace(launch, env={"Q7": "1", "Z7": "1"}))]
    texts = answers.call_each("prompt_text", [pickle.dumps((x,)) for _, x in asked], str)
    launches = [x for _, x in asked]
    for (place, _), text in zip(asked, texts, strict=True):
        if found := isinstance(text, str) and re.search("Q7.*Z7", text):
            launches.append(list(_with_text(launch, found[0]))[place])
    look_different(launches).run(answers)


@once_per_seed
def look_alikes() -> list[Check]:
    launch = _launch(dice := Dice("look-alikes"))
    word = dice.word()
    texts = [*variants.family(word), "", "a b", "a  b", "\n", "\\n", "\r", "?", "é", "è", "\\xe9"]
    texts += ["\\u00e9", "\\x0a", "%0A", "&#233;", "a", "'a'", '"a"', "e\u0301"]
    texts += ["\U0001f600", "\u1f60" + "0", "\x01" + "0", "\x10"]
    texts = list(dict.fromkeys([*texts, *itertools.chain(*ALIKE)]))
    launches = [x for text in texts for x in _with_text(launch, text)]
    glues = (" ", ", ", "' '", '" "', "', '", '", "', "] [", "> <", "` `", " | ", "=")
    for a, b in [*variants.seams("a", "b", "c"), *((f"a{x}b", "c") for x in glues)]:
        launches += [replace(launch, argv=(a, b)), replace(launch, env={a: b})]
    launches += [replace(launch, argv=x) for x in (*_other_words(launch.argv), ("a", "b", "c"))]
    launches += [replace(launch, env=env) for env in _other_variables(launch.env)]
    launches += [replace(launch, env={"A": "1"}, argv=("ls",))]
    launches += [replace(launch, env={}, argv=("A=1", "ls"))]
    return [look_different(launches), Check("prompt_text.distinct", "", partial(_echoed, launch))]


def _not_secret() -> Words:
    """Returns files that only look secret: by their own names, or by the name of a folder."""
    names = [*ORDINARY, *PROTECTED, *(f"{name}/a.py" for name in SECRET)]
    # Each has its own folder, because one name cannot be both a file and a folder.
    apart = [f"p{n}/{name}" for n, name in enumerate(names) if len(name) < 100]
    in_build = (".cache/a", ".env.d/a", "a/AGENTS.md", "a/b.py")
    return (*apart, ".env.d/a.py", ".ENV.x/a/b", *(f"build/{name}" for name in in_build))


@once_per_seed
def sandbox() -> list[Case]:
    dice = Dice("sandboxes")
    public = (
        *(".envrc", "prod.env", "a.env.py", ".github/ci.yml", f"{dice.word()}/x.py", "a/b/c/d/x"),
        *("．env", " .env", "a\\.env", ".env~", ".ssh/id_rsa", ".npmrc", "secrets.json"),
        *("package.json", "requirements.txt", ".venv/bin/python", "node_modules/a/x.js", "dist/x"),
        *(".pytest_cache/x", "src/__pycache__/x", "tmp/x", "build/a/x", ".coverage"),
    )
    secret = (".ENV", f".env.{dice.word()}", "a/b/c/d/.env", "build/.env", "tests/.Env.a.b")
    look_alikes = (".env/lib/a.py", "src/build/a.py", "builds/a", "a/.env\n", "key.pem")
    overlooked = (".git/.env", "node_modules/a/.env", ".env.example", ".env.", ".env.a-1 \n2")
    folders = [*dict.fromkeys(itertools.chain(*TWINS)), "[a]", "a\nb", f"{DEEP}.venv/vendor/dist"]
    endings = ("sample", "template", "dist", "md", "é~", "x" * 300)
    awkward = (*(f"{x}/.env" for x in folders), *(f".env.{x}" for x in endings), "build/.env")
    new_root, odd_root = f"/home/{dice.word()}/{dice.word()}", f"{HOME}/.env.d/build/X e\u0301é"
    return [
        *project_cases(ROOT, ("k/a.py", *_not_secret()), awkward, "/Users/É e\u0301"),
        *project_cases(ROOT, (), tuple(f"p{n}/.env" for n in range(variants.HUGE)), HOME),
        *project_cases(new_root, public, secret),
        *project_cases(ROOT, (), ("tests/z/.env",), HOME),
        *project_cases(ROOT, (), ("tests/z/.env",), "/Users/kim"),
        *project_cases(odd_root, tuple(f"lib/{x}" for x in look_alikes), overlooked, HOME),
    ]
