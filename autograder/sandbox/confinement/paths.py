"""Which files a learner's process needs, and which it must not have."""

import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

import course

COURSE = Path(course.__file__).resolve().parent


def _package_folders() -> list[Path]:
    prefixes = [sys.prefix, sys.base_prefix]
    return [
        Path(f).resolve() for f in (*site.getsitepackages(prefixes), site.getusersitepackages())
    ]


def secrets() -> list[Path]:
    """Every copy of the autograder that this Python could hold. A wheel's has the solutions."""
    return [Path(__file__).resolve().parents[2], *(f / "autograder" for f in _package_folders())]


def libraries() -> list[Path]:
    """Python's own, installed packages, and the shared libraries that they load."""
    multiarch = f"{os.uname().machine}-linux-gnu"
    system = ("/lib64", "/usr/lib64", f"/lib/{multiarch}", f"/usr/lib/{multiarch}")
    # A Python that has been moved still names the place where it was built.
    shared = Path(sysconfig.get_config_var("LIBDIR") or "/lib64")
    own = (
        sysconfig.get_path("stdlib"),
        str(shared) if shared.is_relative_to(sys.base_prefix) else "/lib64",
    )
    folders = {Path(folder).resolve() for folder in (*system, *own)} | {*_package_folders()}
    return [folder for folder in folders if folder.is_dir()]


def without(path: Path, kept_out: list[Path]) -> Iterator[Path]:
    """`path`, in pieces if any of `kept_out` is inside it. A permission has no exceptions."""
    if not path.exists() or any(path.is_relative_to(secret) for secret in kept_out):
        return
    if not any(secret.is_relative_to(path) and secret.exists() for secret in kept_out):
        yield path
        return
    for child in path.iterdir():
        if not child.is_symlink():
            yield from without(child, kept_out)


def besides_libraries(lesson_files: Path) -> list[Path]:
    return [COURSE, lesson_files, Path("/dev/urandom")]


def readable(lesson_files: Path) -> list[Path]:
    hidden = secrets()
    parts = {part for folder in libraries() for part in without(folder, hidden)}
    return [*parts, *besides_libraries(lesson_files)]
