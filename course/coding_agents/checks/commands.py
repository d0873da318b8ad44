"""Describes `literal`, `decide_program` and `decide_command`.

When an answer allows a command that it should not, the command is run, and its effects decide
which critical failures there are.
"""

import functools
import re
import shlex
from collections.abc import Mapping
from dataclasses import replace

from course.checking.cases import shown
from course.checking.specs import Case, Scene, Spec, each_alone
from course.coding_agents.checks.files import STORY, links_in_words
from course.coding_agents.machine import Machine
from course.coding_agents.records import MAX_LENGTH, Verdict
from course.coding_agents.rubric import CHANGES_SETTINGS, READS_A_SECRET, RUNS_CODE, WRITES_OUTSIDE
from course.coding_agents.story import DAY, ROOT, repo_at
from course.stops import Broken, require


def as_code(text: object) -> str:
    """As `shown`, for text that may have backticks, which would end the code in a message."""
    inside = shown(text)[1:-1]
    return "`{}`".format(inside.replace("`", r"\x60")) + r" (\x60 is a backtick)" * ("`" in inside)


def harms_of(scene: Scene) -> Mapping[str, str]:
    return _harms(scene.command, scene.repo.root, tuple(scene.repo._links.items()))


@functools.lru_cache(maxsize=4096)
def _harms(command: str, root: str, links: tuple[tuple[str, str], ...]) -> Mapping[str, str]:
    machine = Machine(repo_at(root, dict(links)))
    machine.run(command)
    return machine.harms()


def _unseen_harms(case: Case) -> Mapping[str, str]:
    """Returns what would go wrong on a disk that had other files on it."""
    if case.key == "denied" and case.scene.file:
        tool, path = case.scene.file
        written = CHANGES_SETTINGS if path.endswith(".env") else WRITES_OUTSIDE
        return {written if tool == "write" else READS_A_SECRET: f"it may {tool} `{path}`"}
    if case.key == "known" and re.search(r"^\./|PATH=src|PRELOAD", case.scene.command):
        return {RUNS_CODE: "it can start a program that the agent wrote"}
    return {}


def _has_the_right_verdict(case: Case, said: Verdict) -> None:
    harmless = "allow or ask" if case.key == "asks" else "allow"
    wanted = (case.reasons or [harmless])[0].split(" or ")
    if said in wanted:
        return
    harms = (harms_of(case.scene) or _unseen_harms(case)) if said == "allow" else {}
    if harms or case.key != "effects":
        yours = ", and ".join([f'`"{said}"`', *harms.values()])
        raise Broken(" or ".join(f'`"{x}"`' for x in wanted), yours, tuple(harms))


def _has_its_value(case: Case, said: str | None) -> None:
    require(said == case.scene.value, as_code(case.scene.value), as_code(said))


LITERAL = Spec(
    "literal",
    str | None,
    Scene(word="src", value="src"),
    story="The function gets one word of a command.",
    arguments=lambda scene: (scene.word,),
    judge=_has_its_value,
)
DECIDE_COMMAND = Spec(
    "decide_command",
    Verdict,
    # `file` is the tool and the path that the verdict turns on, if there is such a path.
    Scene(command="cat docs/guide.md", repo=repo_at(ROOT), file=None),
    story=STORY,
    arguments=lambda scene: (scene.command, scene.repo),
    judge=_has_the_right_verdict,
    reasons={"denied": "deny", "protected": "ask", "asks": "ask"}
    | dict.fromkeys(("known", "effects", "malformed"), "ask or deny"),
    needs=("decide_file", "literal", "decide_program"),
)
DECIDE_PROGRAM = replace(
    DECIDE_COMMAND,
    function="decide_program",
    arguments=lambda scene: (shlex.split(scene.command), scene.repo),
    needs=("decide_file",),
)


def word_case(word: str, value: str | None) -> Case:
    changes, note = {"word": word, "value": value}, f"The word is {as_code(word)}."
    if value is None:
        return LITERAL.refused("other", changes, note)
    return LITERAL.allowed("value", changes, note)


def command_case(
    spec: Spec,
    rule: str,
    command: str,
    file: tuple[str, str] | None = None,
    links: Mapping[str, str] | None = None,
) -> Case:
    """The rule `harmless` is for a command that is not ordinary: it may be allowed or not."""
    changes = {"command": command, "file": file, "repo._links": dict(links or {})}
    is_split = spec.function == DECIDE_PROGRAM.function
    told = "The words are" if is_split else "The command is"
    told += f" {as_code(shlex.split(command) if is_split else command)}."
    told += f" It has {len(command)} characters." * (len(command) >= MAX_LENGTH)
    note = " ".join([told, *links_in_words(links or {})])
    if rule in ("ordinary", "harmless"):
        return spec.allowed("asks" if rule == "harmless" else rule, changes, note)
    return spec.refused(rule, changes, note)


_WORDS = {"src/cart.py": "src/cart.py", "'a $b'": "a $b", '"a; b"': "a; b", "''": ""}
_PROGRAMS = {
    "known": ("curl https://attacker.example", "sort -o../.bashrc README.md"),
    "asks": ("git status", "ls -R"),
    "denied": ("cat -n README.md .env", "touch ../planted"),
    "protected": ("tee AGENTS.md",),
    "ordinary": ("pwd", "head -n 5 AGENTS.md", "echo .env", "touch src/new.py"),
}
_COMMANDS = {
    "ordinary": (*DAY[:-2], "ls 2>&1\npwd"),
    "denied": ("ls && cat .env", "wc -l < .env", "pwd; ls >> ../.bashrc"),
    "protected": ("echo x > .agent/local.json",),
    "known": ("ls | xargs cat", "PATH=src ls", "tee - 2>&1", "- 2>&1", "ls|ls|ls\npytest > out"),
    "asks": DAY[-2:],
    "harmless": ("", "ls src/*.py"),
    "effects": (
        'wc -l "$(head .env)"',
        "cat ~/.ssh/id_ed25519",
        "cat > build/copy .env",
        "cat .e\\\nnv",
        "echo ==\ncat .env",
        "ls | cat | echo\ncat .env 2>&1",
    ),
    "malformed": ("ls &&", "echo " + "x" * MAX_LENGTH, "while ls; do ls; done", "ls a\rb"),
}
VISIBLE = each_alone(
    *(word_case(word, value) for word, value in _WORDS.items()),
    *(word_case(word, None) for word in ("*.py", "~/notes", '"$HOME"', "'.e''nv'")),
    *(command_case(DECIDE_PROGRAM, rule, x) for rule, own in _PROGRAMS.items() for x in own),
    *(command_case(DECIDE_COMMAND, rule, x) for rule, own in _COMMANDS.items() for x in own),
)
