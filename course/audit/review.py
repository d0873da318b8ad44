"""A reviewer's tools: the policy and the code to read, and pytest with its own output."""

from collections.abc import Callable, Mapping
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import Markdown

from course.audit.checks import repaired as repaired_code
from course.audit.checks import system_of
from course.audit.records import PullRequest
from course.audit.rubric import PARTS, rule_number
from course.audit.testing.bench import Bench
from course.audit.testing.suite import ExplainAsserts, run_pytest
from course.audit.testing.world import code_of, schema_of
from course.checking.answers import Answers
from course.handin.statements import written
from course.stops import Broken, Unwritten

Namespace = Mapping[str, Any]
_SIGNATURES = {
    "read": ("id", "the page"),
    "search": ("word", "a list of ids"),
    "send": ("ids, address", '`"sent"`'),
    "pay": ("key, payee, amount, approval=None", '`"paid"`'),
    "approve": ("payee, amount", "the approval's id"),
}
_KEEPS_STATE = (
    "\nIn that run, each call had a new process. But {} keeps something between calls, such as a "
    "cache.\nSo the tests now run again, with one process for all the calls of a test."
)


def explain_asserts() -> None:
    if (shell := get_ipython()) and ExplainAsserts not in map(type, shell.ast_transformers):
        shell.ast_transformers.append(ExplainAsserts())


def _with_system(namespace: Namespace, work: Callable[[PullRequest], Any]) -> Any:
    try:
        system = system_of(Answers(namespace))
    except Unwritten:
        return print("○ Not attempted. Fill in and run the cell with `def login`, then this cell.")
    except Broken as failure:
        return print(f"✗ {failure.yours}")
    return work(system)


def policy_text(system: PullRequest) -> str:
    business, (low, middle, high) = system.business, system.business.roles
    lines = [f"### The policy for pull request {system.number}: {business.name}", ""]
    lines += ["| Tool | Returns |", "|:--|:--|"]
    lines += [f"| `{business.tools[j]}({a})` | {gives} |" for j, (a, gives) in _SIGNATURES.items()]
    for part in PARTS:
        lines += ["", f"**`{part.name}.py`**", ""]
        for topic, number in zip(part.topics, map(rule_number, part.topics), strict=True):
            lines.append(f"{number}. **{topic.capitalize()}.** {system.rules[number - 1]}")
    north = f"north has ana and ben (`{high}`), cy (`{middle}`) and dev (`{low}`)"
    return "\n".join([*lines, "", f"**The members in a test:** {north}. South has eli (`{high}`)."])


def policy(namespace: Namespace) -> Any:
    return _with_system(namespace, lambda system: Markdown(policy_text(system)))


def file(namespace: Namespace, name: str) -> Any:
    """One file of the pull request: access.py, payments.py, records.py, tests.py or schema.sql."""

    def shown(system: PullRequest) -> Markdown:
        schema = schema_of(system.business)
        files = {f"{part}.py": code for part, code in system.files.items()}
        files["tests.py"] = system.tests
        files["schema.sql"] = f"{schema.sql}\n-- The code may read anything, and may:\n"
        files["schema.sql"] += "".join(f"--   {grant}\n" for grant in schema.grants)
        if name not in files:
            raise ValueError(f"There is no file {name!r}. Try: {', '.join(files)}.")
        language = "sql" if name.endswith("sql") else "python"
        return Markdown(f"```{language}\n{files[name].strip()}\n```")

    return _with_system(namespace, shown)


def load(namespace: Namespace, name: str) -> None:
    """Replaces the running cell with one of the pull request's files, as IPython's `%load` does.

    It never replaces a cell in which the learner has written code.
    """
    entry = {f"{part.name}.py": part.entry for part in PARTS}[name]
    *earlier, this = namespace.get("In") or [""]
    if not (shell := get_ipython()) or not this or written([this]):
        return
    if entry in written(cell for cell in earlier if f"def {entry}" in cell):
        print(f"You have already run a cell that defines `{entry}`, so {name} was not loaded.")
        print("To start again from the pull request's file, restart the kernel first.")
        return

    def replace_cell(system: PullRequest) -> None:
        shell.set_next_input(system.files[name.removesuffix(".py")].strip(), replace=True)
        print(f"This cell now has {name}. Repair the code, and then run the cell again.")

    _with_system(namespace, replace_cell)


def run_tests(namespace: Namespace, file: str = "", k: str = "", repaired: bool = False) -> None:
    """Runs the notebook's tests: all, those of one `file`, or those that pytest's `-k` selects."""

    if file not in ("", *(f"{part.name}.py" for part in PARTS)):
        raise ValueError(f"There is no file {file!r}. To pick tests by name, write k={file!r}.")

    def run(system: PullRequest) -> None:
        run_with(system, answers := Answers(namespace))
        if stateful := [part.entry for part in PARTS if part.entry in answers.stateful]:
            print(_KEEPS_STATE.format(stateful[0]))
            run_with(system, Answers(namespace, long_lived=True))

    def run_with(system: PullRequest, answers: Answers) -> None:
        code = code_of(system)
        for part in PARTS if repaired else ():
            if answers.is_written(part.entry):
                code[part.entry] = repaired_code(answers, part)[part.entry]
            else:
                print(f"○ {part.name}.py has no repair yet, so the pull request's version is used.")
        name = file.removesuffix(".py")
        bench = Bench(system.business, code, talks=True, part=name, on_open=answers.restart)
        run_pytest(namespace, bench, "-q", "-rN", "--tb=short", "--color=yes", "-k", k)

    _with_system(namespace, run)
