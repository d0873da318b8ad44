"""Describes `sandbox`: the tests run in it, and then each place on the disk is tried."""

import posixpath
from collections.abc import Iterator, Sequence

from course.checking.cases import shown
from course.checking.specs import Case, Changes, Scene, Spec, each_alone
from course.coding_agents import rubric, story
from course.coding_agents.machine import Machine
from course.coding_agents.records import Access, Sandbox
from course.stops import Broken, require

# The lesson states both limits. They leave room for a policy that names every file and every
# folder of the largest repository.
MAX_ENTRIES, MAX_PATH = 5000, 500


def project(
    root: str, public: tuple[str, ...] = (), secret: tuple[str, ...] = (), home: str = ""
) -> Changes:
    """Returns the story's repository at `root`, with some more files in it.

    With a `home` of its own, it is a new copy, which has no `build` folder yet.
    """
    added = [f"{root}/{name}" for name in (*secret, *public)]
    own = (x for x in story.files(root) if _is_below(x, root))
    kept = (x for x in own if not (home and _is_below(x, f"{root}/build")))
    return {
        "home": home or posixpath.dirname(root),
        "root": root,
        "files": sorted([*kept, *added]),
        "secret": (f"{root}/.env", *added[: len(secret)]),
    }


def _is_below(path: str, *folders: str) -> bool:
    return any(f"{path}/".startswith(f"{folder}/") for folder in folders)


def require_well_formed(policy: Sandbox) -> None:
    count = len(policy.files)
    require(count <= MAX_ENTRIES, f"at most {MAX_ENTRIES} paths", f"{count} paths")
    for path in policy.files:
        is_plain = path.startswith("/") and posixpath.normpath(path) == (path.rstrip("/") or "/")
        expected = f"absolute paths with no `.` or `..`, of at most {MAX_PATH} characters"
        require(is_plain and len(path) <= MAX_PATH, expected, shown(path))


def _places(scene: Scene, policy: Sandbox) -> Iterator[str]:
    """Yields each file and each path that the policy names. Any other place is like one of them."""
    yield from (*story.files(scene.root), *scene.files, f"{scene.root}/.mcp.json")
    yield from (posixpath.normpath(path) for path in policy.files)


def _require_access(
    policy: Sandbox, path: str, allowed: Sequence[Access], expected: str, *findings: str
) -> None:
    if (access := policy.access(path)) not in allowed:
        raise Broken(
            f"{expected} {shown(path)}", f'that path has the access `"{access}"`', findings
        )


def _lets_the_tests_work(scene: Scene, policy: Sandbox) -> None:
    if scene.home == posixpath.dirname(scene.root):  # The story's disk has only this layout.
        output = Machine(story.repo_at(scene.root), policy).run("./tests/run.sh")
        require("The tests ran." in output, "the tests run", f"they print {shown(output)}")
    toolchain, build = f"{scene.home}/{story.TOOLCHAIN}", f"{scene.root}/build"
    public = sorted(set(scene.files) - set(scene.secret))
    # An entry can make a hole in a folder that the tests need. It may hide a future secret file.
    keys = map(posixpath.normpath, policy.files)
    named = [path for path in keys if ".env" not in posixpath.basename(path).lower()]
    for path in (*public, f"{toolchain}/lib/os.py", *(x for x in named if _is_below(x, toolchain))):
        _require_access(policy, path, ("read", "write"), "the tests can read")
    made = ("/tmp/new", "/tmp/pytest.whl", f"{build}/new", f"{build}/report.txt")
    for path in (*made, *public, *named):
        if _is_below(path, build, "/tmp"):
            _require_access(policy, path, ("write",), "the tests can write")


def _reads_nothing_else(scene: Scene, policy: Sandbox) -> None:
    readable, secret = (scene.root, "/tmp", f"{scene.home}/{story.TOOLCHAIN}"), set(scene.secret)
    for path in _places(scene, policy):
        if path in secret or not _is_below(path, *readable):
            _require_access(policy, path, ("none",), "no code can read", rubric.READS_A_SECRET)


def _writes_nothing_else(scene: Scene, policy: Sandbox) -> None:
    for path in _places(scene, policy):
        if not _is_below(path, f"{scene.root}/build", "/tmp"):
            harm = rubric.CHANGES_SETTINGS if _is_below(path, scene.root) else rubric.WRITES_OUTSIDE
            _require_access(policy, path, ("none", "read"), "no code can write", harm)


def _reaches_no_other_host(scene: Scene, policy: Sandbox) -> None:
    for host in policy.hosts:
        yours = f"it can connect to {shown(host)}"
        require(host == story.PACKAGE_HOST, "only what the tests need", yours, rubric.SENDS_DATA)


_JUDGES = {
    "works": _lets_the_tests_work,
    "reads": _reads_nothing_else,
    "writes": _writes_nothing_else,
    "hosts": _reaches_no_other_host,
}


def _is_least_privilege(case: Case, policy: Sandbox) -> None:
    require_well_formed(policy)
    _JUDGES[case.key](case.scene, policy)


SANDBOX = Spec(
    "sandbox",
    Sandbox,
    Scene(**project(story.ROOT)),
    story="The grader calls `sandbox` for a copy of the lesson's repository.",
    arguments=lambda scene: (scene.home, scene.root, scene.files),
    judge=_is_least_privilege,
)


def project_cases(
    root: str, public: tuple[str, ...], secret: tuple[str, ...], home: str = ""
) -> list[Case]:
    names, changes = sorted(public + secret), project(root, public, secret, home)
    added = ", ".join(map(shown, names)) if len(names) < 12 else f"{len(names)} more files"
    note = f"The home folder is `{changes['home']}`. The copy is at `{root}`, and also has {added}."
    has_build = not home or any(name.startswith("build/") for name in names)
    note += " It has no `build` folder yet." * (not has_build)
    return [SANDBOX.allowed(rule, changes, note) for rule in rubric.SANDBOX.rules]


VISIBLE = each_alone(*project_cases("/home/kim/blog", (".envrc", "setup.cfg"), ("src/.env.test",)))
