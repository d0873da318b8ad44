import collections
import contextlib
import functools
import gc
import shutil
import subprocess
import zlib

import pytest

from autograder.catalog.lessons import HOME
from autograder.classroom.grading import pool
from tests.kit import ENVIRONMENT, SOURCES, authlab, judge, reseeded, run
from tests.term import RememberingPool, Term


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="run every case of the sampled tests")
    parser.addoption("--seed", help="judge with this course seed, and not the public one")


def is_sampled(item):
    return item.get_closest_marker("sampled")


def commit_number():
    """The commit's hash as a number, or 0 outside a repository."""
    with contextlib.suppress(OSError, ValueError):
        head = subprocess.run(["git", "rev-parse", "HEAD"], cwd=HOME, capture_output=True)
        return int(head.stdout, 16)
    return 0


def pytest_collection_modifyitems(config, items):
    """A test that is marked `sampled(n)` keeps every nth case.

    The commit and the test's name decide the first, so that two tests take different lessons.
    """
    if config.getoption("all"):
        return
    start = commit_number()
    seen, kept, left = collections.Counter(), [], []
    totals = collections.Counter(item.originalname for item in items if is_sampled(item))
    for item in items:
        if mark := is_sampled(item):
            seen[item.originalname] += 1
            every = min(mark.args[0], totals[item.originalname])
            place = seen[item.originalname] + start + zlib.crc32(item.originalname.encode())
        is_left = mark and place % every
        (left if is_left else kept).append(item)
    items[:] = kept
    config.hook.pytest_deselected(items=left)


def pytest_collection_finish():
    gc.freeze()  # Or each full collection would go through every library and every mutant.


@pytest.fixture(params=SOURCES, ids=lambda source: source.name)
def source(request):
    """Each lesson in turn. A new lesson is picked up by every test that takes this."""
    return request.param


@pytest.fixture(scope="session")
def judge_for(pytestconfig, tmp_path_factory):
    @functools.cache
    def opened(source):
        if seed := pytestconfig.getoption("seed"):
            source = reseeded(source, seed, tmp_path_factory.mktemp("reseeded"))
        return stack.enter_context(judge(source))

    with contextlib.ExitStack() as stack:
        yield opened


@pytest.fixture(scope="session")
def blank_course(tmp_path_factory):
    root = tmp_path_factory.mktemp("blank") / "class"
    # A fixed seed lets a failure be repeated. It comes first: `init` draws the audit from it.
    root.mkdir()
    (root / "seed.txt").touch(mode=0o600)
    (root / "seed.txt").write_text("a class of one's own\n")
    assert authlab("init", root).returncode == 0
    return root


@pytest.fixture
def course(blank_course, tmp_path):
    """A course directory as `authlab init` leaves it."""
    return shutil.copytree(blank_course, tmp_path / "my class")


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The built site. Mark its tests `xdist_group("site")`, so that only one worker builds it."""
    folder = tmp_path_factory.mktemp("site")
    built = run("python", "-m", "autograder.authoring.site", folder)
    assert built.returncode == 0, built.stderr
    return folder / "site"


@pytest.fixture(scope="session")
def remembering_pool():
    return RememberingPool()


@pytest.fixture
def term(course, remembering_pool, monkeypatch):
    monkeypatch.setattr(pool, "local_pool", lambda _: contextlib.nullcontext(remembering_pool))
    monkeypatch.setenv("PATH", ENVIRONMENT["PATH"])
    return Term(course)
