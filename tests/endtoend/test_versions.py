"""The course works at both ends of the versions that it admits, and its pins install everywhere."""

import json
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from autograder.catalog.known_answers import alternative_answers, solved
from autograder.catalog.lessons import HOME, Source
from course.checking.rubric import FULL
from tests.endtoend.environments import PINS, Environment, build_wheel, find_python, pins, resolve
from tests.kit import CAN_CONFINE, SOURCES, TENANTS, everywhere, points, save, submit

pytestmark = pytest.mark.slow

# .ci/run, environment.yml and the bundle's README name the first and the last too.
PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")
TARGETS = {
    "x86_64-manylinux_2_28": ("linux", "x86_64"),
    "x86_64-apple-darwin": ("darwin", "x86_64"),
    "aarch64-apple-darwin": ("darwin", "arm64"),
    "x86_64-pc-windows-msvc": ("win32", "AMD64"),
}
# Between them they use MCP, Graphviz, SQL on greenlets, and widgets.
NOTEBOOKS = (Source("03-mcp-gateway"), Source("04-revocation"))
WIDGET = "application/vnd.jupyter.widget-view+json"
# It takes a Python later than 3.11 to break this.
REUSE_AFTER_COLLECTION = """
import gc
from course.simulation.database import Database, Schema
schema = Schema("CREATE TABLE t (x)", ())
database = Database(schema)
database.cycle = database
del database
gc.collect()
Database(schema)
"""


def lower_bounds():
    project = tomllib.loads((HOME / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    for line in (*project["dependencies"], *extras["cluster"], *extras["site"]):
        requirement = Requirement(line)
        [bound] = [s.version for s in requirement.specifier if s.operator in (">=", "==")]
        if not requirement.marker or requirement.marker.evaluate():
            yield requirement.name, Version(bound)


def assert_explains_itself(inside, folder):
    assert "grade" in inside("authlab", "--help", cwd=folder)
    assert "--jobs" in inside("authlab", "grade", "--help", cwd=folder)
    assert "Missing argument" in inside.run("authlab", "check", cwd=folder, status=2).stderr


def assert_grades(inside, folder):
    course = folder / "class"
    demo = ("demo", course, "--students", 1, "--lesson", TENANTS.name)
    assert "1 graded" in inside("authlab", *demo, cwd=folder)
    right = [submit(course, "ada", source, source.solutions) for source in SOURCES]
    submit(course, "bo", TENANTS, alternative_answers(TENANTS))  # It cleans HTML with nh3.
    inside("authlab", "grade", *([] if CAN_CONFINE else ["--unconfined"]), cwd=course)
    for source in SOURCES:
        assert points(course, source)["ada"] == everywhere(source, FULL), source.name
    assert points(course, TENANTS)["bo"] == everywhere(TENANTS, FULL)
    assert json.loads(inside("authlab", "check", right[0], "--json", cwd=folder))["passed"]


def assert_runs_notebooks(inside, folder):
    inside("authlab", "start", "work", "--version", cwd=folder)
    for source in NOTEBOOKS:
        path = folder / "work" / source.name / source.path.name
        save(path, solved(source, source.solutions))
        inside("jupyter", "execute", "--inplace", path, cwd=folder)
        text = path.read_text()
        assert text.count(f"{FULL} of {FULL} on these checks") == len(source.tests)
        assert WIDGET in text
        assert "The checker failed" not in text


def lowest_versions_on_the_oldest_python(tmp_path):
    inside = Environment(tmp_path / "venv", find_python(PYTHONS[0]))
    lowest = [f"{name}=={bound}" for name, bound in lower_bounds()]
    inside.install(f"{build_wheel(tmp_path)}[cluster,site]", *lowest)
    inside("python", "-c", "import autograder.authoring.site, distributed", cwd=tmp_path)
    return inside


def pins_on_the_newest_python(tmp_path):
    inside = Environment(tmp_path / "venv", find_python(PYTHONS[-1]))
    inside.install("--constraint", PINS, build_wheel(tmp_path))
    inside("python", "-c", REUSE_AFTER_COLLECTION, cwd=tmp_path)
    return inside


@pytest.mark.sampled(2)
@pytest.mark.parametrize("make", [lowest_versions_on_the_oldest_python, pins_on_the_newest_python])
def test_the_course_works_at_each_end_of_its_versions(make, tmp_path):
    inside = make(tmp_path)
    assert_explains_itself(inside, tmp_path)
    assert_grades(inside, tmp_path)
    assert_runs_notebooks(inside, tmp_path)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("python", [f"{version}.0" for version in PYTHONS])
def test_everything_is_pinned_to_a_version_with_a_wheel(python, target):
    versions = resolve(python, target, "pyproject.toml", "--extra", "dev", "--constraint", PINS)
    assert "jupyterlab" in versions
    assert not versions.items() - pins(python, *TARGETS[target]).items()
