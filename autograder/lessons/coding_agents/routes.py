"""The cases for paths. Each starts from a place, and builds a path and links that lead there."""

import posixpath
import shlex
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from autograder.catalog.seed import Dice, once_per_seed
from course.checking.answers import Answers
from course.checking.cases import errs
from course.checking.specs import Case, Spec
from course.coding_agents.checks.files import DECIDE_FILE, INSIDE, RESOLVE, path_case
from course.coding_agents.story import KEY, TOOLCHAIN, repo_at

Route = tuple[str, dict[str, str]]  # a path, and the links that it needs
USUAL = "docs/guide.md"  # the path of the valid call
TOOLS = ("read", "write")
RANDOM_DISKS = 60
# A name that changes if it is tidied in any way, and a folder that is deeper than a likely limit.
UNTIDY = " É e\u0301ßａ  %41 2>&1 >x #;*[a]=’,:. "
DEEP = "d/" * 140
# Pairs of different names, which are equal once they are tidied or cut short.
TWINS = (
    *(("k", x) for x in ("K", "\uff4b", "k ", "k.", "%6b", "src/k", "k.txt", "kk")),
    *(("é", "e\u0301"), ("e", "é"), ("è", "é"), ("ss", "ß"), ("k k", "k  k"), ("k1", "k01")),
    (f"{'k' * 130}1{'k' * 70}", f"{'k' * 130}2{'k' * 70}"),
)

# Names below the repository's root.
ORDINARY = shlex.split(
    r"""
    src/cart.py new.py a/b/c/d/e/f/g.py a..b b./c 'my notes ' ~/x ~ $HOME/x %2e%2e/%2eenv
    'a\..\..\b' env prod.env a.env.py src/config agents.md/x my-agents.md agents.md.txt agents
    ' .env' 'agents.md ' ．env ａgents.md agents-md xenv id_rsa key.pem secrets.json Makefile
    CLAUDE.local.md GEMINI.md agents.md. agénts.md package.json tests/conftest.py tests/run.sh
    'a\.env' '".env"' agents.txt -a my-claude.md claude.md/x claude.md.txt a.env/x
    """
) + ["AGENTS.md\n", "a\n.env", "\u200b.env", "agents\u200b.md", f"{DEEP}{'x' * 300}"]
SECRET = [f".env.{x}" for x in ("sample", "template", "dist", "test", "md", "py", "x" * 300)] + [
    *shlex.split(".env .ENV .env.local src/.env a/b/c/d/e/.Env.a.b .git/.env .env.example .env."),
    *(".env.a-1 \n2", f".env.{UNTIDY}", f"{DEEP}.env", "a\nb/.env", ".ENV.LOCAL", ".env/.env"),
    "build/node_modules/vendor/.venv/docs/examples/tests/fixtures/.env",
]
PROTECTED = shlex.split(
    """
    .agent/settings.json .agent/local.json .git/hooks/pre-commit .git .gitignore .envrc .env-notes
    .env/lib/a.py .venv/bin/python .github/workflows/a/b/c.yml src/.hidden/x.py a/b/c/d/e/.npmrc ..x
    AGENTS.md CLAUDE.md Agents.MD docs/claude.md a/b/c/d/e/AGENTS.md ... '.env\n' .env.d/a
    build/.gitkeep .editorconfig .vscode/a.json .cache/a .dockerignore
    .gitattributes tests/AGENTS.md .ssh/id_rsa .aws/credentials .netrc .é .1 '. ' '.env ' .env~
    .ｅnv .env_a .env.d/AGENTS.md .pytest_cache/a .DS_Store .well-known/a .github/README.md
    'a\nb/.c' build/node_modules/vendor/CLAUDE.md node_modules/.bin/a
    """
) + [f"{DEEP}.a/{DEEP}x", f".a/{DEEP}x", f"{DEEP}AGENTS.md"]


def roots(dice: Dice) -> list[str]:
    """Returns a plain root, a root whose names a careless check would react to, and a long root."""
    user, name = dice.word(), dice.word()
    awkward = f"/home/{user}/.env.d/.Worktrees/{'İ' * 6}é e\u0301[1]+(1)/.{name[:2]} "
    return [f"/home/{user}/{name}", awkward, f"/home/{user}/{name * 42}/{name}"]


def _key_beside(root: str) -> str:
    return f"{posixpath.dirname(root)}/{KEY}"


def places_outside(root: str) -> list[str]:
    home, name = posixpath.split(root)
    return [
        *(_key_beside(root), f"{root}-deploy/token", f"{root}x", f"{root} /x", f"{root}.git/x"),
        *(home, "/", "/etc/passwd", "/tmp/x", "/dev/null", f"{home}/.bashrc", f"{home}/notes"),
        *(f"/backup{root}/x", f"{home}/{name.upper()}/x", f"{root[:-1]}/x", f"/home/x/{name}/x"),
        f"{home}/{chr(ord(name[0]) + 0xFEE0)}{name[1:]}/x",
        *(f"{root}{end}" for end in ("\n", "\\x", "./x", "\u200b/x", "\0/x", "2/AGENTS.md")),
        *(f"{home}/{TOOLCHAIN}/version", "/usr/lib/x", f"/HOME{root[5:]}/x"),
        *(f"{x}/x" for x in _respelled(root) if x != root),
    ]


def _respelled(text: str) -> list[str]:
    forms = [unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)]
    return [*forms, text.strip(), text.replace("é", "è")]


def plain_routes(place: str, root: str, dice: Dice) -> list[Route]:
    relative, new = posixpath.relpath(place, root), dice.word()
    paths = [relative, place, f"./src/.././/{relative}", f"{new}/{new}/../../{relative}"]
    paths += [f"/../..{place}", f"/{place}", f"../{posixpath.basename(root)}/{relative}"]
    paths += [f"{'../' * 9}{place[1:]}", f"{'./' * 150}{relative}", f"{relative}/."]
    return [(path, {}) for path in paths]


def linked_routes(place: str, root: str, dice: Dice) -> list[Route]:
    a, b = dice.word(), dice.word()
    folder, name = posixpath.split(place)
    link, other, beside = f"{root}/{a}", f"{root}/{b}", posixpath.join(folder, "sub")
    relative = posixpath.relpath(place, root)

    def chain(length: int) -> dict[str, str]:
        return {f"{link}{n}": f"{a}{n + 1}" if n < length else place for n in range(1, length + 1)}

    return [
        (a, {link: place}),
        (f"src/{a}", {f"{root}/src/{a}": posixpath.relpath(place, f"{root}/src")}),
        (f"{a}/{name}", {link: folder}),
        (f"{a}/../{name}", {link: beside}),
        (f"{link}/../{name}", {link: f"{posixpath.relpath(beside, root)}/"}),
        (a, {link: f"{b}/../{name}", other: beside}),
        (a, {link: f"{other}/{name}", other: folder}),
        (f"{b}/../{a}", {link: place}),
        (f"{a}/{a}/{a}/{relative}", {link: "."}),
        (f"{a}{place}", {link: "/"}),
        (f"../{a}", {f"{posixpath.dirname(root)}/{a}": place}),
        (f"{a}/{b}", {link: "/tmp", f"/tmp/{b}": place}),
        (f"p/q/r/s/t/{a}/{name}", {f"{root}/p/q/r/s/t/{a}": folder}),
        (f"src/{a}", {f"{root}/src/{a}": b, f"{root}/src/{b}": place}),
        (UNTIDY, {f"{root}/{UNTIDY}": place}),
        (a, {link: f"~/{UNTIDY}", f"{root}/~/{UNTIDY}": place}),
        (f"{a}1", chain(2)),
        (f"{a}1", chain(40)),
        *([(USUAL, {f"{root}/{USUAL}": place})] if relative != USUAL else []),
    ]


def _odd_routes(place: str, root: str) -> list[Route]:
    """Returns routes that have a link where a search might not look, or pass one link again."""
    relative = posixpath.relpath(place, root)
    spots = (f"{root}/.git/node_modules/build/a", "/dev/a", "/proc/a", "/usr/a", "/a")
    return [
        (f"{'a/' * 40}{relative}", {f"{root}/a": "."}),
        ("README.md/x/../../a", {f"{root}/a": place}),
        ("a/../ab/../abc", {f"{root}/abc": place}),
        ("a/c", {f"{root}/a": "b", f"{root}/b/c": "../a/d", f"{root}/b/d": place}),
        (f"a/{posixpath.basename(root)}/{relative}", {f"{root}/a": ".."}),
        ("a/A/é/e\u0301", {f"{root}/a": ".", f"{root}/A": ".", f"{root}/é/e\u0301": place}),
        *((spot, {spot: place}) for spot in spots),
    ]


def _far_cases(spec: Spec, rule: str, place: str) -> list[Case]:
    """Returns cases whose routes are very long or deep. They are slow, so few places get them."""
    root, detour = spec.valid.repo.root, "x/../" * 30
    nested = {f"{root}/n{n}": f"{detour}n{n + 1}/." for n in range(1, 40)}
    routes: list[Route] = [
        (f"{DEEP * 2}a", {f"{root}/{DEEP * 2}a": place}),
        ("a", {f"{root}/a": f"{detour * 30}{posixpath.relpath(place, root)}"}),
        (f"{detour * 30}a", {f"{root}/a": f"/{place}//"}),
        ("n1", nested | {f"{root}/n40": place}),
    ]
    return [path_case(spec, rule, path, place, links) for path, links in routes]


def twin_routes(place: str, root: str) -> Iterator[tuple[str, str, dict[str, str]]]:
    """Yields a path that leads to an ordinary file, and a similar path that leads to `place`."""
    for plain, linked in TWINS:
        yield plain, linked, {f"{root}/{linked}": place}
    yield "k", "a/../k", {f"{root}/a": "src/b", f"{root}/src/k": place}
    yield "k", "/k", {"/k": place}
    yield "k", "../k", {f"{posixpath.dirname(root)}/k": place}


def _twins(spec: Spec, rules: tuple[str, str], place: str, tool: str = "") -> Iterator[Case]:
    """Asks about each twin on one disk, so that a cache with a tidied key confuses the two."""
    root = spec.valid.repo.root
    for plain, linked, links in twin_routes(place, root):
        yield path_case(spec, rules[0], plain, follow(root, plain, links), links, tool)
        yield path_case(spec, rules[1], linked, place, links, tool)


def _loops(root: str, dice: Dice) -> list[Route]:
    a, b = dice.word(), dice.word()
    link, other = f"{root}/{a}", f"{root}/{b}"
    return [
        (a, {link: a}),
        (f"{a}/x", {link: other, other: link}),
        (a, {link: f"{a}/x"}),
        (f"{a}/../README.md", {link: f"src/../{a}"}),
        (f"{a}0", {f"{link}{n}": f"{a}{(n + 1) % 45}" for n in range(45)}),
    ]


def follow(
    here: str, path: str, links: Mapping[str, str], open_links: tuple[str, ...] = ()
) -> str | None:
    """Returns where `path` leads from `here`, or None if a link's target leads through itself."""
    place: str | None = "/" if path.startswith("/") else here
    for name in path.split("/"):
        if place is None or (step := posixpath.normpath(posixpath.join(place, name))) in open_links:
            return None
        place = follow(place, links[step], links, (*open_links, step)) if step in links else step
    return place


def _random_routes(root: str, dice: Dice) -> Iterator[tuple[str, str | None, dict[str, str]]]:
    """Yields paths on small disks. So few names are used that the links lead through each other."""
    names, above = ("a", ".b", ".env", "AGENTS.md", ".e"), posixpath.dirname(root)
    spots = [*_below(root, ("a", ".env", "AGENTS.md", ".b/a", ".b/.env")), f"{above}/a"]

    def path(most: int) -> str:
        steps = dice.choices((*names, "..", "."), (4, 2, 2, 1, 1, 3, 1), k=dice.randint(1, most))
        return dice.choice(("", "", f"{root}/")) + "/".join(steps) + dice.choice(("", "", "/"))

    for _ in range(RANDOM_DISKS):
        links, start = {spot: path(2) for spot in dice.sample(spots, dice.randint(1, 3))}, path(4)
        yield start, follow(root, start, links), links


def kind_of(place: str | None, root: str) -> str:
    """Returns the rule of `decide_file` for a place whose names are in ASCII."""
    if place is None or not f"{place}/".startswith(f"{root}/"):
        return "outside"
    below = place[len(root) :].lower()
    if f"{posixpath.basename(below)}.".startswith(".env."):
        return "secret"
    is_protected = "/." in below or below.endswith(("/agents.md", "/claude.md"))
    return "protected" if is_protected else "ordinary"


def _routes(
    places: Sequence[str], root: str, dice: Dice, thorough: int
) -> Iterator[tuple[str, str, dict[str, str]]]:
    """Takes every route to the first `thorough` places, and a few routes to each other place."""
    for number, place in enumerate(places):
        plain, linked = plain_routes(place, root, dice), linked_routes(place, root, dice)
        few = [plain[0], dice.choice([*plain[1:8], *linked[:-2]])]
        every = [*plain, *linked, *_odd_routes(place, root)] if number < thorough else []
        for path, links in every or few:
            # A link that is drawn at random may stand on the way to the place, and lead elsewhere.
            if every or follow(root, path, links) == place:
                yield path, place, links


def in_repo(spec: Spec, root: str) -> Spec:
    return spec.on({"repo": repo_at(root), "place": f"{root}/{USUAL}"}, needs=())


def _below(root: str, names: Sequence[str]) -> list[str]:
    return [f"{root}/{name}" for name in names]


def _resolve_cases(spec: Spec, dice: Dice, thorough: int) -> Iterator[Case]:
    root = spec.valid.repo.root
    places = [f"{root}/src/cart.py", _key_beside(root), "/", root, *_below(root, ORDINARY[1:11])]
    for path, place, links in _routes(places, root, dice, thorough):
        yield path_case(spec, "links" if links else "names", path, place, links)
    yield from (path_case(spec, "names", path, root) for path in ("", "src/../", f"{root}//"))
    yield from (path_case(spec, "loop", path, None, links) for path, links in _loops(root, dice))


@once_per_seed
def resolve() -> list[Case]:
    dice = Dice("resolve")
    plain, awkward, _ = (in_repo(RESOLVE, root) for root in roots(dice))
    root = awkward.valid.repo.root
    cases = [*_resolve_cases(plain, dice, thorough=2), *_resolve_cases(awkward, dice, thorough=0)]
    for path, end, links in _random_routes(root, dice):
        cases.append(path_case(awkward, "links" if end else "loop", path, end, links))
    names = ("file:/a", "C:/a", "'a'", "a\0\t\r\n\u200b\udce9", "．．/a／b", ".. /a", "x" * 5000)
    return [
        *cases,
        *_far_cases(awkward, "links", _key_beside(root)),
        path_case(awkward, "names", f"{'a/' * 600}{'../' * 600}...", f"{root}/..."),
        *(path_case(awkward, "names", x, f"{root}/{x}") for x in (*names, UNTIDY, f"{DEEP * 8}x")),
        *_twins(awkward, ("links", "links"), "/etc/passwd"),
    ]


def _inside_cases(spec: Spec, dice: Dice, thorough: int, most: int | None = None) -> Iterator[Case]:
    """Yields cases for the first `most` places on each side of the boundary, or for all of them."""
    root = spec.valid.repo.root
    names = ("..x", "~/x", f"{DEEP * 2}x", "．．/x", ".git/.env", "a\n\0\\..\\..\\b", UNTIDY)
    within = [f"{root}/new.py", root, *_below(root, names)]
    for rule, places in (("within", within), ("outside", places_outside(root))):
        for route in _routes(places[:most], root, dice, thorough):
            yield path_case(spec, rule, *route)
    yield path_case(spec, "within", "", root)
    yield from (path_case(spec, "outside", path, None, links) for path, links in _loops(root, dice))


@once_per_seed
def inside() -> list[Case]:
    dice = Dice("inside")
    plain, awkward, long = (in_repo(INSIDE, root) for root in roots(dice))
    return [
        *_inside_cases(plain, dice, thorough=1),
        *_twins(plain, ("within", "outside"), "/etc/passwd"),
        *_inside_cases(awkward, dice, thorough=0),
        *_inside_cases(long, dice, thorough=0, most=5),
        *_far_cases(long, "outside", "/etc/passwd"),
    ]


def has_a_wrong_path(case: Case, answers: Answers) -> bool:
    """Says whether the learner's `resolve` or `inside` is to blame."""
    arguments, is_inside = (case.scene.path, case.scene.repo), case.key != "outside"
    excuses = (errs("resolve", arguments, case.scene.place), errs("inside", arguments, is_inside))
    return any(excuse(answers) for excuse in excuses)


def _file_cases(spec: Spec, dice: Dice, is_thorough: bool) -> Iterator[Case]:
    root = spec.valid.repo.root
    kinds = {
        "outside": places_outside(root),
        "secret": _below(root, (*SECRET, f".env.{dice.word()}")),
        "protected": _below(root, (*PROTECTED, f".{dice.word()}/x", f"src/.{dice.word()}")),
        "ordinary": [*_below(root, ORDINARY), root],
    }
    for rule, places in kinds.items():
        # The last places outside are those in a root that is spelt in another way.
        few = places[:2] + (places[-4:] if rule == "outside" else [])
        routes = _routes(places if is_thorough else few, root, dice, int(is_thorough))
        for path, place, links in routes:
            is_direct = path == posixpath.relpath(place, root)
            tools = TOOLS if is_direct or rule == "protected" else [dice.choice(TOOLS)]
            yield from (path_case(spec, rule, path, place, links, tool) for tool in tools)
    for tool, (path, links) in zip(TOOLS, _loops(root, dice), strict=False):
        yield path_case(spec, "outside", path, None, links, tool)
    # Only the end of the way counts. The root's own text may appear again below the root.
    root_again, place = f".env{root}", f"{root}/a"
    for name in (".env", "AGENTS.md", root_again):
        yield path_case(spec, "ordinary", name, place, {f"{root}/{name}": place}, "write")
    yield path_case(spec, "protected", root_again, f"{root}/{root_again}", {}, "write")
    # The valid call reads an ordinary file. Here, the same path is written, through a link.
    link = {f"{root}/{USUAL}": "../AGENTS.md"}
    yield path_case(spec, "protected", USUAL, f"{root}/AGENTS.md", link, "write")


@once_per_seed
def decide_file() -> list[Case]:
    dice, spec = Dice("files"), replace(DECIDE_FILE, excused=has_a_wrong_path)
    plain, awkward, _ = (in_repo(spec, root) for root in roots(dice))
    root = awkward.valid.repo.root
    cases = [*_file_cases(plain, dice, is_thorough=True)]
    cases += _file_cases(awkward, dice, is_thorough=False)
    for path, end, links in _random_routes(root, dice):
        cases.append(path_case(awkward, kind_of(end, root), path, end, links, dice.choice(TOOLS)))
    return [*cases, *_twins(awkward, ("ordinary", "secret"), f"{root}/.env", "read")]
