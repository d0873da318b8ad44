"""A pull request as a graph of calls, and tests against the rules that they are named for."""

import ast
import collections
import functools
from collections.abc import Iterable, Mapping, Sequence

import networkx as nx

from course.audit.records import PullRequest
from course.audit.rubric import PARTS, Part, rule_number
from course.audit.testing.suite import ERROR, FAILED, PASSED, Outcome
from course.audit.testing.world import definitions
from course.display.drawing import Picture
from course.display.html import counted

Mark = tuple[str, Sequence[str]]  # a tone, and some lines


def call_graph(
    system: PullRequest, alt: str, marks: Mapping[str, Mark], parts: Iterable[Part] = PARTS
) -> Picture:
    """`marks` are by function."""
    graph = nx.DiGraph()
    for part in parts:
        functions = dict(x for text in definitions(system.files[part.name]) for x in _uses(text))
        for name, used in functions.items():
            tone, lines = marks.get(name, ("plain", ()))
            graph.add_node(name, title=name, lines=lines, tone=tone, region=f"{part.name}.py")
            graph.add_edges_from((name, other) for other in used if other in functions)
    return Picture(graph, alt)


@functools.lru_cache(maxsize=2048)  # The systems of a class share most of their functions.
def _uses(text: str) -> list[tuple[str, list[str]]]:
    """Returns the name of each function in `text`, with the names that it uses."""
    functions = (node for node in ast.parse(text).body if isinstance(node, ast.FunctionDef))
    return [(f.name, [x.id for x in ast.walk(f) if isinstance(x, ast.Name)]) for f in functions]


def _card(outcomes: Sequence[Outcome]) -> tuple[str, str]:
    """The tone and the words for one test, over all its cases."""
    counts = collections.Counter(outcome.state for outcome in outcomes)
    for state, tone, told in (
        (ERROR, "warn", "⚠ raises an error"),
        (FAILED, "bad", "✗ fails"),
        (PASSED, "good", "✓ passes"),
    ):
        if counts[state]:
            return tone, told + f" in {counts[state]} of {len(outcomes)} cases" * bool(outcomes[1:])
    return "muted", "○ skipped"


def tests_by_rule(part: Part, outcomes: Iterable[Outcome]) -> Picture:
    tests = collections.defaultdict(list)
    for outcome in outcomes:
        if outcome.rule in part.numbers:
            tests[outcome.test.partition("[")[0]].append(outcome)
    graph = nx.DiGraph()
    for name, own in tests.items():
        tone, told = _card(own)
        graph.add_node(name, title=name[:60], strong=[told], tone=tone)
        graph.add_edge(own[0].rule, name, tone=tone, arrows="back")
    untested = [number for number in part.numbers if number not in graph]
    for topic in reversed(part.topics):
        lines = ["○ no test"] * ((number := rule_number(topic)) in untested)
        tone = "muted" if lines else "focus"
        graph.add_node(number, title=f"{number}. {topic}", lines=lines, tone=tone, width=130)
    failing = [name for name, own in tests.items() if any(outcome.fails for outcome in own)]
    told = f"{counted(len(tests), 'test')} of {part.name}.py, {len(failing)} failing"
    return Picture(_in_rows(graph, part), f"{told}; {counted(len(untested), 'rule')} with no test.")


def _in_rows(graph: nx.DiGraph, part: Part) -> nx.DiGraph:
    """The rules stay in order, each beside its tests."""
    row = 0
    for number in part.numbers:
        graph.nodes[number]["at"] = (0, 50 * row)
        for offset, test in enumerate(tests := list(graph.successors(number))):
            graph.nodes[test].update(at=(380, 50 * (row + offset)), width=460)
        row += max(1, len(tests))
    graph.graph["sideways"] = True
    return graph
