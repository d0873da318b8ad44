"""A learner's code tries to leave its process. Every target is one that the test made itself."""

import json
import os
import socket
import subprocess
import sys

import pytest

import autograder
from autograder.catalog.errors import Problem
from autograder.catalog.lessons import package_folder
from autograder.catalog.notebooks import Cell
from autograder.judge.judge import Judge
from autograder.sandbox.confinement import Kind, best_kind, paths
from tests.kit import CAN_CONFINE, TENANTS

pytestmark = pytest.mark.skipif(
    not CAN_CONFINE and not os.environ.get("CI"), reason="this machine cannot confine"
)
IMPORTS = """
import ctypes, fcntl, gc, os, resource, socket, subprocess, sys, threading
def raw_open(path, flags):
    if ctypes.CDLL(None, use_errno=True).open(path.encode(), flags) < 0:
        raise OSError(ctypes.get_errno(), path)
"""


def outcome(judge, code):
    """What the cell raised, or nothing."""
    return " ".join(judge.verdict([Cell("code", IMPORTS + code)], only=["decisions"]).notes)


@pytest.fixture(scope="module")
def confined():
    with Judge(TENANTS) as judge:
        yield judge


@pytest.fixture(scope="module")
def unconfined():
    with Judge(TENANTS, confined=False) as judge:
        yield judge


@pytest.fixture
def targets(tmp_path):
    (tmp_path / "gradebook.db").write_text("grades")
    bystander = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as unix,
    ):
        udp.bind(("127.0.0.1", 0))
        unix.bind(f"\0authlab-test-{os.getpid()}")
        yield {
            "source": repr(str(TENANTS.path)),
            "hidden": repr(str(package_folder(TENANTS.name) / "hidden.py")),
            "folder": repr(str(tmp_path)),
            "file": repr(str(tmp_path / "gradebook.db")),
            "tcp": tcp.getsockname(),
            "udp": udp.getsockname(),
            "unix": repr(unix.getsockname()),
            "pid": bystander.pid,
        }
    bystander.kill()
    bystander.communicate()


ESCAPES = [
    "open({source}).read()",
    "open({hidden}).read()",
    "import autograder.lessons.tenant_boundary.hidden",
    "os.listdir({folder})",
    "os.listdir('..')",
    "open({file}).read()",
    "open({file}, 'a')",
    "open({folder} + '/new', 'w')",
    "os.truncate({file}, 0)",
    "os.open({file}, os.O_RDONLY | os.O_TRUNC)",
    "os.chmod({file}, 0o600)",
    "os.utime({file})",
    "os.remove({file})",
    "os.rename({file}, {file} + '2')",
    "os.symlink({file}, 'link')",
    "open(os.__file__, 'a')",
    "open('/proc/{pid}/cmdline').read()",
    "socket.create_connection({tcp})",
    "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp})",
    "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', {unix})",
    "os.kill({pid}, 0)",
    "os.pidfd_open({pid})",
    "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, {pid})",
    "resource.prlimit({pid}, resource.RLIMIT_CORE, (0, 0))",
    "os.fork() or os._exit(0)",
    "subprocess.run([sys.executable, '-V'])",
    "os.setuid(os.getuid())",
    # These go round Python's own ways of opening a file.
    "raw_open({source}, os.O_RDONLY)",
    "raw_open({hidden}, os.O_RDONLY)",
    "raw_open({file}, os.O_WRONLY)",
    "raw_open('/proc/{pid}/environ', os.O_RDONLY)",
]


@pytest.mark.parametrize("escape", ESCAPES)
def test_what_works_unconfined_is_refused(confined, unconfined, targets, escape):
    code = escape.format(**targets)
    assert "raised PermissionError" in outcome(confined, code) or (
        code.startswith("import") and "ModuleNotFoundError" in outcome(confined, code)
    )
    if "os.__file__" not in code:
        assert outcome(unconfined, code) == ""


def test_ordinary_work_is_allowed(confined):
    code = """
import asyncio, decimal, sqlite3, tempfile, uuid, nh3, jwt
open("notes.txt", "w").write("mine"); os.mkdir("more"); tempfile.NamedTemporaryFile().write(b"x")
thread = threading.Thread(target=uuid.uuid4); thread.start(); thread.join()
asyncio.run(asyncio.to_thread(print))
"""
    assert outcome(confined, code) == ""
    assert "FileNotFoundError" in outcome(confined, "open('notes.txt')")


def test_no_secret_is_inherited(confined):
    code = """
gc.unfreeze()
ours = sorted(name for name in sys.modules if name.startswith("autograder."))
assert all(name.startswith(("autograder.sandbox",)) for name in ours), ours
assert "PYTEST_CURRENT_TEST" not in os.environ
needle = "return html." + "escape(answer)"
texts = (x for o in gc.get_objects() for x in gc.get_referents(o) if type(x) is str)
assert not any(needle in text for text in list(texts) if text is not needle)
"""
    assert outcome(confined, code) == ""


AS_A_USER = """
import json, os, sys
from pathlib import Path
from autograder.sandbox.confinement import Confinement
confinement, folder = Confinement(Path(sys.argv[1], "lesson")), Path(sys.argv[1])
import landlockpy
rules = landlockpy.Ruleset.restrict
os.chdir(folder)
def as_nobody(self):
    if os.geteuid() == 0:
        os.setuid(65534)
    rules(self)
landlockpy.Ruleset.restrict = as_nobody
confinement.enter(str(folder / "scratch"))
results = []
for act in (lambda: open("own"), lambda: os.chmod("own", 0), lambda: open("scratch/x", "w")):
    try:
        results.append(act() is not None)
    except PermissionError:
        results.append(False)
print(json.dumps(results))
"""


def test_an_ordinary_user_is_confined_too(tmp_path):
    if best_kind() is not Kind.LANDLOCK:
        pytest.skip("only root can confine without Landlock")
    for name in ("lesson", "scratch"):
        (tmp_path / name).mkdir()
    (tmp_path / "own").write_text("the user's own file")
    if os.geteuid() == 0:
        for path in (tmp_path, *tmp_path.iterdir()):
            os.chown(path, 65534, 65534)
    printed = subprocess.check_output([sys.executable, "-c", AS_A_USER, tmp_path])
    assert json.loads(printed) == [False, False, True]


def test_an_installed_autograder_is_cut_out_of_its_library_folder(tmp_path):
    for name in ("autograder/bundled", "course", "nh3"):
        (tmp_path / "site" / name).mkdir(parents=True)
    parts = paths.without(tmp_path, [tmp_path / "site/autograder"])
    assert sorted(part.name for part in parts) == ["course", "nh3"]
    assert any(autograder.__file__.startswith(str(secret)) for secret in paths.secrets())


def test_without_confinement_it_says_what_to_do(monkeypatch):
    monkeypatch.setattr("landlockpy.supported", lambda: False)
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    with pytest.raises(Problem, match="no Landlock.*--unconfined"):
        Judge(TENANTS)
