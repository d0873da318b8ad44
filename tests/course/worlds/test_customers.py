"""The MCP gateway lesson: its figures, its server as a real process, and what it says of MCP."""

import asyncio
import itertools
import json
import os
import subprocess
import sys

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters, stdio_client

from autograder.catalog.known_answers import solution
from autograder.catalog.lessons import HOME, Source
from course.customers import show, stdio
from course.customers.checks import publishing
from course.customers.checks.cast import STORY
from course.customers.gateway import RETURNS, Gateway, Parts, token_in
from course.customers.protocol import talk
from course.customers.records import NEXT_STEP, READ, TOOLS, WRITE, Request
from course.customers.shipped.server import shipped_server
from course.customers.show.incident import effects
from course.customers.story import KEYS, NOON, READER, SANDBOX_TOKEN, THEFT
from course.customers.tokens import TOKEN_SHAPE, sign
from tests.kit import notebook_of

SOURCE = Source("03-mcp-gateway")
REVISION = "2026-07-28"
TOKEN = sign(READER, KEYS)
DEMO = {
    "read 123": "allowed",
    "write 123": "TOOL_NOT_IN_SCOPE",
    "read 456": "RESOURCE_OUT_OF_SCOPE",
    "delegate": "RE_DELEGATION_DENIED",
}


def answers(*names):
    return {name: solution(SOURCE.name)[name] for name in names}


def solved_gateway(**options):
    return Gateway(Parts(**answers(*RETURNS)), **options)


def solved_server(gateway):
    return solution(SOURCE.name)["build_server"](gateway)


def test_the_demo_allows_one_call_refuses_three_and_logs_five_entries_of_its_own():
    gateway = solved_gateway()
    transcript = talk(solved_server(gateway), [Request("run_delegation_demo", {})] * 2)
    for response in transcript.responses:
        result = response.field("result")
        assert result["calls"] == DEMO
        assert [e["kind"] for e in result["entries"]] == ["DELEGATION", *["ATTEMPT"] * 4]
        assert {(e["time"], e["token_id"]) for e in result["entries"]} == {(NOON, "T1")}
        assert not TOKEN_SHAPE.search(response.text)
    assert (gateway.log.entries, gateway.records.touched) == ([], [])


def test_the_incident_does_five_harms_as_shipped_and_none_when_solved():
    assert [(e.time, e.place) for e in effects({}) if e.harmful] == [
        ("12:01", "records service"),
        ("12:02", "worker"),
        ("12:02", "audit log"),
        ("12:03", "customer 456"),
        ("12:04", "worker"),
    ]
    repaired = effects(answers(*RETURNS, "build_server", "as_result"))
    assert [effect.harmful for effect in repaired] == [False] * 7


def test_the_sdk_does_what_the_lesson_says():
    text = (HOME / "source" / f"{SOURCE.name}.md").read_text()
    write = Request("invoke_tool", {"token": TOKEN, "tool": WRITE, "arguments": THEFT})
    terms = {"worker": "w", "tools": [READ], "scope": {}}
    lives = [Request("delegate_capability", terms | {"ttl_seconds": x}) for x in (True, "7", "x")]
    gateway = Gateway()
    transcript = talk(shipped_server(gateway), [write, *lives])
    assert transcript.revision == REVISION
    assert f"revision {REVISION}" in text
    assert "TOOL_NOT_IN_SCOPE" not in transcript.responses[0].text
    assert [response.is_error for response in transcript.responses] == [True, False, False, True]
    assert [json.loads(e.details)["ttl_seconds"] for e in gateway.log.entries] == [1, 7]
    assert all(not t.hints and not t.output_schema for t in transcript.tools.values())


def test_a_malformed_token_or_argument_is_a_logged_refusal_and_touches_no_record():
    read = {"token": TOKEN, "tool": READ, "arguments": {"customer_id": "123"}}
    root = {"worker": "w", "tools": [READ], "scope": {}, "ttl_seconds": 60}
    root["operator_key"] = KEYS.operator
    reads = [{"token": x} for x in ("", "a.b.c", TOKEN[:-2], "李", "\ud800", None, 7, [TOKEN])]
    reads += [{"tool": "drop"}, {"arguments": "x"}, {"arguments": {"customer_id": "123", "x": 1}}]
    roots = [{"ttl_seconds": x} for x in (0, 3601, True, "40", 1.5)]
    roots += [{"tools": []}, {"tools": ["drop"]}, {"scope": {"customer_id": 123}}]
    roots += [{"parent_token": "\ud800"}, {"operator_key": "\ud800"}]
    requests = [Request("invoke_tool", {}), *(Request("invoke_tool", read | x) for x in reads)]
    requests += [Request("delegate_capability", root | x) for x in roots]
    gateway = solved_gateway()
    responses = talk(solved_server(gateway), requests).responses
    for request, response, entry in zip(requests, responses, gateway.log.entries, strict=True):
        assert response.is_error, request
        assert (entry.kind, entry.reason) == ("ATTEMPT", response.field("denial_reason"))
        assert response.field("next_step") == NEXT_STEP[entry.reason]
        assert not TOKEN_SHAPE.search(entry.details)
        assert KEYS.operator not in entry.details
    assert gateway.records.touched == []


async def over_stdio(launch, errors):
    async with Client(stdio_client(StdioServerParameters(**launch), errlog=errors)) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        own = {"customer_id": "123"}
        terms = {"worker": "w", "tools": [READ], "scope": own, "ttl_seconds": 300}
        key = launch["env"][stdio.OPERATOR_KEY]
        root = await client.call_tool("delegate_capability", terms | {"operator_key": key})
        token = root.structured_content["result"]["token"]
        calls = [
            ("invoke_tool", {"token": token, "tool": READ, "arguments": own}),
            ("invoke_tool", {"token": token, "tool": WRITE, "arguments": THEFT}),
            ("invoke_tool", {"token": TOKEN, "tool": READ, "arguments": own}),
            ("delegate_capability", terms | {"ttl_seconds": 0}),
            ("run_delegation_demo", {}),
            ("get_audit_log", {}),
        ]
        return client.protocol_version, tools, [await client.call_tool(*call) for call in calls]


def test_the_exported_solution_serves_a_real_client_over_stdio(tmp_path):
    launch = stdio.export(notebook_of(SOURCE, SOURCE.solutions), str(tmp_path / "gateway.py"))
    assert "from course" not in (tmp_path / "gateway.py").read_text()
    with open(tmp_path / "errors", "w") as errors:
        revision, tools, results = asyncio.run(over_stdio(launch, errors))
    read, write, _, _, demo, log = (result.structured_content for result in results)

    assert revision == REVISION
    assert {name: tool.annotations.read_only_hint for name, tool in tools.items()} == {
        "delegate_capability": False,
        "invoke_tool": False,
        "get_audit_log": True,
        "run_delegation_demo": True,
    }
    assert tools["invoke_tool"].annotations.destructive_hint
    declared = tools["delegate_capability"].input_schema["properties"]
    assert (declared["ttl_seconds"]["minimum"], declared["ttl_seconds"]["maximum"]) == (1, 3600)
    assert (declared["tools"]["minItems"], declared["tools"]["items"]["enum"]) == (1, list(TOOLS))
    for tool, result in itertools.product(tools.values(), results):
        jsonschema.validate(result.structured_content, tool.output_schema)

    assert [result.is_error for result in results] == [False, True, True, True, False, False]
    assert read["result"]["plan"] == "basic"
    assert write["next_step"] == NEXT_STEP["TOOL_NOT_IN_SCOPE"]
    assert demo["result"]["calls"] == DEMO
    reasons = ["", "", "TOOL_NOT_IN_SCOPE", "INVALID_TOKEN", "INVALID_ARGUMENT"]
    assert [entry["reason"] for entry in log["result"]["entries"]] == reasons
    assert (tmp_path / "errors").read_text() == ""


def test_the_live_gateway_will_not_start_without_an_operators_key(monkeypatch):
    monkeypatch.delenv(stdio.OPERATOR_KEY, raising=False)
    with pytest.raises(SystemExit, match=stdio.OPERATOR_KEY):
        stdio.live_gateway()


def test_the_judge_need_not_import_the_sdk():
    code = "import sys, autograder.lessons.mcp_gateway.hidden; sys.exit('mcp' in sys.modules)"
    environment = os.environ | {"PYTHONPATH": str(HOME)}
    assert subprocess.run([sys.executable, "-c", code], env=environment).returncode == 0


WISHES = st.tuples(
    st.lists(st.sampled_from(TOOLS), min_size=1, unique=True),
    st.fixed_dictionaries(
        {},
        optional={
            "customer_id": st.sampled_from(["123", "456"]),
            "field": st.sampled_from(["plan", "email"]),
        },
    ),
    st.sampled_from([60, 120]),
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(WISHES, min_size=2, max_size=4))
def test_a_child_allows_no_call_that_its_parent_refuses(wishes):
    now = [NOON]
    gateway = solved_gateway(clock=lambda: now[0])
    chain = [token_in(gateway.delegate("w", *wishes[0], True, operator_key=KEYS.operator))]
    for wish in wishes[1:]:
        if reply := gateway.delegate("w", *wish, True, chain[-1]):
            chain.append(token_in(reply))

    def reach(token):
        fields = ({}, {"field": "plan"}, {"field": "email"}, {"field": "plan", "value": "x"})
        for late, tool, customer, rest in itertools.product((0, 90), TOOLS, ("123", "456"), fields):
            now[0] = NOON + late
            yield bool(gateway.invoke(token, tool, {"customer_id": customer, **rest}))

    for parent, child in itertools.pairwise(chain):
        assert all(
            wide or not narrow for wide, narrow in zip(reach(parent), reach(child), strict=True)
        )


def test_the_path_is_drawn_from_the_log():
    panel = show.path(**answers("verify", "invoke", "audit"))

    def stages():
        nodes = panel.blocks[0].graph.nodes
        return [nodes[n]["tone"] for n in ("1 token", "2 expiry", "3 tool", "4 resource")]

    assert stages() == ["good", "good", "good", "bad"]
    panel.controls["time"].value = "12:05"
    assert stages() == ["good", "bad", "muted", "muted"]
    panel.controls["shipped"].value = True
    assert stages() == ["warn"] * 4


def test_the_tree_has_a_wider_child_only_as_shipped():
    panel = show.tree(**answers(*RETURNS))
    assert panel.blocks[0].graph.has_edge("T2", "T4")
    panel.controls["tools"].value = "read and write"
    assert "T4" not in panel.blocks[0].graph
    assert "WIDER_THAN_PARENT" in panel.blocks[0].alt
    panel.controls["shipped"].value = True
    assert panel.blocks[0].graph.has_edge("T2", "T4")


def test_the_inspector_shows_five_faults_and_then_none():
    mine = show.inspector(*answers("build_server", "as_result").values())
    for panel, marks in ((show.inspector(), (5, 0)), (mine, (0, 5))):
        assert (panel.blocks[0].alt.count("✗"), panel.blocks[0].alt.count("✓")) == marks


def test_a_crash_in_a_tool_is_named_to_the_learner():
    names = dict(solution(SOURCE.name))
    exec(SOURCE.solutions["publish"].replace("gateway.invoke(", "gateway.invok("), names)
    exec(SOURCE.given[-1], names)
    assert "AttributeError" in repr(SOURCE.lesson.check("publish", names))


def test_an_attack_that_sends_what_json_cannot_hold_is_wrong_and_no_fault_of_ours():
    def attack(gateway, token, customer_id, address):
        gateway.malformed("invoke_tool", {"arguments": {(1, 2): {b"x"}}})
        gateway.invoke(token, READ, {"customer_id": {customer_id}})

    report = SOURCE.lesson.check("attacks", {"first_attack": attack, "second_attack": attack})
    assert {result.state for result in report.results} == {"wrong"}


def test_a_part_that_raises_behind_the_server_is_told_in_the_widget():
    def invoke(token, *rest):
        if token == SANDBOX_TOKEN:
            raise KeyError("aud")
        return answers("invoke")["invoke"](token, *rest)

    panel = show.incident(**answers(*RETURNS, "build_server", "as_result") | {"invoke": invoke})
    assert panel.fault is None
    assert "invoke raised KeyError" in panel.blocks[0]


def test_a_changed_argument_is_shown_and_breaks_only_the_rule_on_forwarding():
    cast = STORY
    step = next(x for x in publishing.script(cast) if x.request.arguments.get("parent_token") == "")
    gateway = publishing.Witness(cast)
    gateway.delegate(**step.request.arguments | {"parent_token": None})
    visit = publishing.Visit([step], talk(shipped_server(Gateway())), gateway)
    told = "For `parent_token`, the client sent `''`, and the gateway got `None`"
    assert told in publishing._arrival(step, visit)
    publishing._recoverable(step, visit)
    publishing._delivers(step, visit)
