"""Away from the checkout: the wheel, and the bundles that students get."""

import json
import platform
import sys
import zipfile

import pytest

from autograder.catalog.known_answers import solved
from autograder.classroom.bundle import SHARED
from tests.autograder.classroom.test_release import solution_lines
from tests.endtoend.environments import PINS, Environment, build_wheel, pins, resolve
from tests.kit import SOURCES, TENANTS, authlab, enrol, run, save

pytestmark = pytest.mark.slow


def pip_install(environment, requirements):
    """With pip and nothing but the bundle's own file, as a student does it."""
    options = ("--python", environment.python, "install", "--quiet", "--no-compile")
    installed = run("python", "-m", "pip", *options, "-r", requirements)
    assert installed.returncode == 0, installed.stderr


def test_the_wheel_works_on_its_own(tmp_path):
    inside = Environment(tmp_path / "venv")
    inside.install("--constraint", PINS, build_wheel(tmp_path))
    inside("authlab", "start", "mine", "--version", cwd=tmp_path)
    assert (tmp_path / "mine/welcome.ipynb").is_file()
    mine = save(
        tmp_path / "mine" / TENANTS.name / TENANTS.path.name, solved(TENANTS, TENANTS.solutions)
    )
    inside("authlab", "start", "mine", "--version", cwd=tmp_path)
    assert json.loads(inside("authlab", "check", mine, "--json", cwd=tmp_path))["passed"]

    assert inside("authlab", "demo", "class", "--students", 1, cwd=tmp_path).count(
        "1 graded"
    ) == len(SOURCES)
    [installed] = tmp_path.glob(f"venv/lib/*/site-packages/autograder/bundled/source/*/{mine.name}")
    peek = {"cell_type": "code", "source": f"open({str(installed)!r})"}
    blank = solved(TENANTS, {})
    folder = tmp_path / "class/submitted/eve" / TENANTS.name
    save(folder / "x.ipynb", blank | {"cells": [*blank["cells"], peek]})
    assert "2 graded (1 unchanged)" in inside("authlab", "grade", "06", cwd=tmp_path / "class")
    [page] = tmp_path.glob("class/feedback/eve/*/*.html")
    assert "raised PermissionError" in page.read_text()

    inside("authlab", "release", "01", "--bundle", tmp_path / "01.zip", cwd=tmp_path / "class")
    with zipfile.ZipFile(tmp_path / "01.zip") as archive:
        archive.extractall(tmp_path / "bundle")
    # An Intel Mac's pins are not the latest versions, so only the bundle can have asked for them.
    [requirements] = tmp_path.glob("bundle/*/requirements.txt")
    versions = resolve("3.11.0", "x86_64-apple-darwin", requirements)
    assert versions.items() < pins("3.11.0", "darwin", "x86_64").items()
    assert "cryptography" in versions


def test_no_bundle_holds_an_answer(course, tmp_path):
    assert authlab("release", "--bundle", "all.zip", cwd=course).returncode == 2
    enrol(course, "ada")
    names = [source.name for source in SOURCES]
    for together in (names[:1], names[1:]):  # Lesson 2 holds the answers to lesson 1.
        bundle = f"from-{together[0]}.zip"
        assert authlab("release", *together, "--bundle", bundle, cwd=course).returncode == 0
        with zipfile.ZipFile(course / bundle) as archive:
            archive.extractall(tmp_path)
    for number, source in enumerate(SOURCES):
        files = [path for path in (tmp_path / source.name).rglob("*") if path.is_file()]
        text = "\n".join(path.read_text() for path in files)
        packages = {p.parent.name for p in tmp_path.glob(f"{source.name}/course/*/__init__.py")}
        assert len(packages - set(SHARED)) == 1
        assert {"README.md", "GLOSSARY.md", "requirements.txt"} <= {path.name for path in files}
        for later in SOURCES[number:]:
            lines = solution_lines(later)
            # A naive starter may share a line with a solution, and no more than that.
            assert sum(line in text for line in lines) <= len(lines) // 8, (source.name, later.name)


@pytest.mark.sampled(10)
def test_a_bundle_runs_with_its_own_requirements_and_no_autograder(source, course, tmp_path):
    enrol(course, "ada")
    assert authlab("release", source.name, "--bundle", "lesson.zip", cwd=course).returncode == 0
    with zipfile.ZipFile(course / "lesson.zip") as archive:
        archive.extractall(tmp_path)
    inside, folder = Environment(tmp_path / "venv"), tmp_path / source.name
    pip_install(inside, folder / "requirements.txt")
    inside("jupyter", "execute", source.path.name, cwd=folder)
    inside("python", "-c", "import autograder", cwd=folder, status=1)
    here = pins(platform.python_version(), sys.platform, platform.machine())
    assert inside.versions().items() <= here.items()
