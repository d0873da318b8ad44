"""Makes each call run as if on a new machine, and on the same one whenever it is graded.

Chance, the date and the host's name come from a script, so one notebook has one score. They differ
from call to call, so an answer cannot lean on them, nor on a file that an earlier call wrote.
"""

import datetime
import os
import platform
import random
import shutil
import socket
import sys
import time
from pathlib import Path
from typing import Any, Self

START = 1_800_000_000  # seconds
BETWEEN_CALLS = 90_001  # seconds: every unit up to a day moves on
TICK = 0.01  # for each look at the clock

_entropy = random.Random(0)
_now = float(START)
_restarts = 0


def _time() -> float:
    global _now
    _now += TICK
    return _now


class _Datetime(datetime.datetime):
    """The real one reads the system's clock without asking `time.time`."""

    @classmethod
    def now(cls, tz: datetime.tzinfo | None = None) -> Self:
        return cls.fromtimestamp(_time(), tz)

    @classmethod
    def utcnow(cls) -> Self:
        return cls.now(datetime.UTC).replace(tzinfo=None)


def _script_chance() -> None:
    seed = random.Random.seed

    def scripted(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed(self, _entropy.getrandbits(64) if a is None else a, version)

    vars(os)["urandom"] = vars(random)["_urandom"] = _entropy.randbytes
    random.Random.seed = scripted  # type: ignore[method-assign]
    vars(random)["seed"] = vars(random)["_inst"].seed
    random.seed()


def _script_the_clock() -> None:
    vars(time).update(time=_time, time_ns=lambda: int(_time() * 10**9))
    vars(datetime)["datetime"] = _Datetime
    gmtime, localtime, strftime = time.gmtime, time.localtime, time.strftime
    vars(time).update(
        gmtime=lambda seconds=None: gmtime(_time() if seconds is None else seconds),
        localtime=lambda seconds=None: localtime(_time() if seconds is None else seconds),
        strftime=lambda form, when=None: strftime(form, when or time.localtime()),
    )


class Machine:
    """Make it before any of the learner's cells is run, in their scratch folder."""

    def __init__(self) -> None:
        _script_chance()
        _script_the_clock()
        vars(socket)["gethostname"] = vars(platform)["node"] = lambda: f"host-{_restarts}"
        self._folder = Path.cwd()
        self._files: dict[Path, bytes | None] | None = None
        self.has_written = False
        sys.addaudithook(self._notice)

    def _notice(self, event: str, args: tuple[Any, ...]) -> None:
        if (
            event in ("os.mkdir", "os.remove", "os.rename", "os.rmdir", "sqlite3.connect")
            and "vfs=memdb" not in str(args[0])
            or event == "open"
            and args[2] & (os.O_WRONLY | os.O_RDWR)
        ):
            self.has_written = True

    def restart(self) -> None:
        """Move the clock on, and leave the files as the notebook's cells left them."""
        global _now, _restarts
        _now, _restarts = _now + BETWEEN_CALLS, _restarts + 1
        if self._files is None:
            self._files = self._read()
        elif self.has_written:
            self._restore(self._files)

    def _read(self) -> dict[Path, bytes | None]:
        """The judge has checked the folder against its limits, so this is of a bounded size."""
        paths = sorted(self._folder.rglob("*"))
        return {path: path.read_bytes() if path.is_file() else None for path in paths}

    def _restore(self, before: dict[Path, bytes | None]) -> None:
        """It reads only the files that the cells left, and one at a time."""
        for path in set(self._folder.rglob("*")) - before.keys():
            shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink(True)
        for path, content in before.items():
            if content is None:
                path.mkdir(exist_ok=True)
            elif not path.is_file() or path.read_bytes() != content:
                path.write_bytes(content)
