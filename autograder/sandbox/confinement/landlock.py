"""Files are guarded by Landlock: a list of what is allowed, which binds root too."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from autograder.sandbox.confinement import paths


class Landlock:
    """A learner gets two lists, and may do only what both allow.

    The long list leaves the autograder out of the libraries. It has hundreds of entries, so it is
    made once, and allows every scratch folder. The short list allows only the learner's own. The
    scratch folders must lie beside `lesson_files`.
    """

    def __init__(self, lesson_files: Path) -> None:
        libraries = paths.libraries()
        self._coarse = [*libraries, *paths.besides_libraries(lesson_files)]
        self._exact = _rules(paths.readable(lesson_files), lesson_files.parent, listed=libraries)

    def reserved(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def enter(self, scratch: str) -> None:
        # Leaving the block closes the long list, which the other learners' processes share.
        with self._exact as exact, _rules(self._coarse, Path(scratch)) as own:
            exact.restrict()
            own.restrict()


def _rules(readable: Iterable[Path], writable: Path, listed: Iterable[Path] = ()) -> Any:
    from landlockpy import AccessFS as May
    from landlockpy import Ruleset

    read = May.READ_FILE | May.READ_DIR
    write = May.WRITE_FILE | May.TRUNCATE
    rules = Ruleset()
    for folder in listed:
        rules.allow_path(folder, May.READ_DIR)  # Names only, which importing needs.
    for path in readable:
        rules.allow_path(path, read if path.is_dir() else May.READ_FILE)
    rules.allow_path(os.devnull, May.READ_FILE | write)
    folders = May.MAKE_REG | May.MAKE_DIR | May.REMOVE_FILE | May.REMOVE_DIR
    rules.allow_path(writable, read | write | folders)
    return rules
