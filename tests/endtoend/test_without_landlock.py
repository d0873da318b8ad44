"""As root, where Landlock is missing or denied: the wheel, in a place that any user can reach."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from autograder.catalog.lessons import HOME
from autograder.sandbox.confinement.user import spare_user
from tests.endtoend.environments import PINS, Environment, build_wheel
from tests.kit import SOURCES, TENANTS, WITHOUT_LANDLOCK, everywhere, points, submit

pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("without-landlock"),
    pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="it needs root"),
]


@pytest.fixture(scope="module")
def place():
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(scope="module")
def inside(place):
    """Python is copied, since this one may be in root's home."""
    prefix, python = Path(sys.base_prefix), Path(sys.executable).resolve()
    if prefix != Path("/usr"):
        large = shutil.ignore_patterns("site-packages", "test")
        shutil.copytree(prefix, place / "python", ignore=large, symlinks=True)
        python = place / "python" / python.relative_to(prefix)
    environment = Environment(place / "venv", python)
    environment.install("--constraint", PINS, build_wheel(place / "wheel"), "pytest")
    return environment


def denied(inside, error, program, *args, cwd, status=0):
    command = ("-c", WITHOUT_LANDLOCK, error, inside.python.with_name(program), *args)
    return inside.run("python", *command, cwd=cwd, status=status)


def follow_the_advice(message):
    subprocess.run(shlex.split(message.partition("run: ")[2]), check=True)


@pytest.mark.parametrize("error", ["ENOSYS", "EPERM"])
@pytest.mark.sampled(2)
def test_grade_stops_until_the_fence_is_closed_and_then_says_what_it_used(inside, place, error):
    course = place / f"a class {error}"
    inside("authlab", "init", course, cwd=place)
    for source in SOURCES if error == "EPERM" else [TENANTS]:
        submit(course, "ada", source, source.solutions)
    course.chmod(0o711)  # It cannot be listed, and its files can still be read by name.
    stopped = denied(inside, error, "authlab", "grade", cwd=course, status=2)
    assert "That user can read" in stopped.stderr and not (course / "autograded").exists()
    follow_the_advice(stopped.stderr)
    graded = denied(inside, error, "authlab", "grade", cwd=course)
    assert "confined by an unprivileged user and seccomp" in graded.stdout
    for source in SOURCES if error == "EPERM" else [TENANTS]:
        assert points(course, source) == {"ada": everywhere(source, 2)}


def close_the_package(place):
    [package] = place.glob("venv/lib/*/site-packages/autograder")
    package.chmod(0o700)


def test_a_python_that_the_user_cannot_reach_costs_nobody_a_point(inside, place, course):
    close_the_package(place)
    submit(course, "ada", TENANTS, TENANTS.solutions)
    place.chmod(0o700)
    try:
        stopped = denied(inside, "ENOSYS", "authlab", "grade", cwd=course, status=2)
    finally:
        place.chmod(0o755)
    assert stopped.stderr.strip().endswith(f"chmod o+x {place}")


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    "file", ["sandbox/test_confinement", "judge/test_judge", "judge/test_state"]
)
def test_every_forged_and_hostile_notebook_fails(inside, place, tmp_path, file):
    close_the_package(place)
    shutil.copytree(HOME / "tests", tmp_path / "tests")
    arguments = ("-q", "-k", "not every_story_cell", f"tests/autograder/{file}.py")
    assert " passed" in denied(inside, "EPERM", "pytest", *arguments, cwd=tmp_path).stdout


def test_two_students_never_share_a_user(monkeypatch):
    monkeypatch.setattr("autograder.sandbox.confinement.user.USER_IDS", range(60_001, 60_003))
    with spare_user() as first, spare_user() as second:
        assert first != second
        with pytest.raises(OSError, match="No user id is free"), spare_user():
            pass
