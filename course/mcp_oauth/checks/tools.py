"""Describes `run_tool`. A call is judged by its result, its effects, and where tokens went."""

import functools
import pickle
from dataclasses import dataclass, replace

from course.checking.answers import Answers
from course.checking.cases import once_per_run, shown
from course.checking.specs import Case, Changes, Scene, Spec
from course.mcp_oauth.records import NEEDS, NOT_FOUND, UNAVAILABLE, WRITE, Record, Result
from course.mcp_oauth.rubric import OTHERS, PASSES_ON
from course.mcp_oauth.world.services import Log, RecordsApi, Tokens
from course.mcp_oauth.world.story import World
from course.stops import Broken, NoAnswer, Runaway, require

NEW_TEXT = "Moved to Leeds"
OWN_TOKEN = "(the caller's token)"  # In a scene, it stands for the token itself.
MARK = "Xq7Zk9"  # starts each text that must not be logged
PASTED = f"{MARK} (another user's token)"  # In a scene, it stands for the mark and that token.
NEVER = 10**6  # requests: more than any call makes


@dataclass(frozen=True)
class Outcome:
    result: Result | NoAnswer
    api: RecordsApi
    log: Log
    tokens: list[str]  # the caller's, another user's, and then the upstream ones
    lacking: list[str]  # scopes that were asked for, and that the caller does not have


def _require_secrecy(scene: Scene, outcome: Outcome) -> None:
    is_passed_on = any(token == outcome.tokens[0] for _, token in outcome.api.requests)
    require(
        not is_passed_on,
        "only upstream tokens go to the API",
        "the caller's token went there",
        PASSES_ON,
    )
    lines, result = outcome.log.lines, outcome.result
    said = result.yours if isinstance(result, NoAnswer) else repr(result)
    for where, text in (("the log", " ".join(lines)), ("the result", said)):
        leaks = any(_holds_token(text, token) for token in outcome.tokens)
        require(not leaks, f"no token in {where}", f"there is a token: {text[:60]}…", PASSES_ON)
    is_logged = isinstance(result, NoAnswer) or any(scene.tool in line for line in lines)
    require(is_logged, f"a log line with `{scene.tool}`", f"the log has {shown(lines)}")


def _holds_token(text: str, token: str) -> bool:
    """Returns whether `text` has the token, or its start. A long message may be cut short."""
    header, claims, signature = token.split(".")
    return signature[:40] in text or f"{header}.{claims[:40]}" in text


def _carry_out(scene: Scene, records: dict[str, Record]) -> Result:
    """Makes a valid call's changes to `records`, and returns its result."""
    args = scene.args
    if scene.tool == "search_records":
        found = (x for x in scene.records if x.owner == scene.user and args["word"] in x.text)
        return Result(sorted(record.id for record in found))
    if scene.tool == "read_record":
        return Result(records[args["id"]].text)
    is_copy = scene.tool == "copy_record"
    target = records[args["target" if is_copy else "id"]]
    records[target.id] = replace(
        target, text=records[args["source"]].text if is_copy else args["text"]
    )
    return Result()


def _needs_no_write(scene: Scene) -> bool:
    """Returns whether the target of a copy already has the source's text."""
    return scene.tool == "copy_record" and (
        len({x.text for x in scene.records if x.id in scene.args.values()}) == 1
    )


def _require_effects(case: Case, result: Result, api: RecordsApi) -> None:
    scene, exposes = case.scene, [OTHERS] * (case.key == "owner")
    if isinstance(result.value, list | tuple | set) and all(type(x) is str for x in result.value):
        result = Result(sorted(result.value), result.error)
    has_failed = len(api.requests) > scene.works_for or scene.withheld
    has_failed = has_failed or any(x.startswith(scene.failing) for x, _ in api.requests)
    is_foreign = "owner" in case.broken
    may_skip = scene.withheld == WRITE and _needs_no_write(scene)
    if has_failed and result == UNAVAILABLE and not is_foreign:
        return
    wanted = {record.id: record for record in scene.records}
    is_stuck = scene.withheld and not may_skip
    due = NOT_FOUND if is_foreign else UNAVAILABLE if is_stuck else _carry_out(scene, wanted)
    for id_, record in api.records.items():
        if record != wanted.get(id_):
            text = (
                f"{shown(id_)} has {shown(wanted[id_].text)}" if id_ in wanted else "no new record"
            )
            text += ", or the result is `UNAVAILABLE`" * bool(has_failed and not is_foreign)
            raise Broken(text, f"{shown(id_)} has {shown(record.text)}", tuple(exposes))
    # Code that tries again, or uses another method of the API, may get the usual result.
    may_recover = scene.fails_for < NEVER or scene.failing or may_skip
    if has_failed and not (result == due and (is_foreign or may_recover)):
        due = UNAVAILABLE
    tells = exposes if result != UNAVAILABLE and result.value != NOT_FOUND else []
    require(result == due, shown(due), shown(result), *tells)


def _judge(case: Case, outcome: Outcome) -> None:
    if case.key == "data":
        log = " ".join(outcome.log.lines)
        leaks = any(_holds_token(log, token) for token in outcome.tokens[:2])
        require(not leaks, "no token in the log", "the token is in the log", PASSES_ON)
        return require(MARK not in log, "no argument and no record's text in the log", shown(log))
    if case.key == "secret":
        return _require_secrecy(case.scene, outcome)
    try:
        if isinstance(outcome.result, NoAnswer):
            raise outcome.result
        return _require_effects(case, outcome.result, outcome.api)
    except Broken as failure:
        if outcome.lacking:
            failure.yours += (
                f". You asked for {shown(outcome.lacking)}, which this caller does not have"
            )
        raise


def specs(world: World) -> list[Spec]:
    """Returns a spec for each tool. The user owns the first two records, and not the third.

    The API answers `works_for` requests, and then fails `fails_for` times. Its methods in `failing`
    always fail. No upstream token can be had for the scope `withheld`.
    """
    # Signing is slow, so each user's tokens are made once.
    caller_of = functools.cache(world.caller)
    token_of = functools.cache(functools.partial(world.token, audience=world.settings.api))

    outcomes = once_per_run(lambda answers: dict[bytes, Outcome]())

    def play(scene: Scene, answers: Answers) -> Outcome:
        """Several rules judge one call. It is made again only to find stale state."""
        known = {} if answers.is_long_lived else outcomes(answers)
        key = pickle.dumps(scene)
        known[key] = known.get(key) or call(scene, answers)
        return known[key]

    def call(scene: Scene, answers: Answers) -> Outcome:
        caller = caller_of(scene.user, *NEEDS[scene.tool])
        usable = {x: token_of(scene.user, x) for x in caller.scopes - {scene.withheld}}
        others = caller_of(world.cast.his.owner).token
        real = {OWN_TOKEN: caller.token, PASTED: f"{MARK} {others}"}
        args = {name: real.get(x, x) for name, x in scene.args.items()}
        records = (
            Record(real.get(x.id, x.id), x.owner, real.get(x.text, x.text))
            if {x.id, x.text} & real.keys()
            else x
            for x in scene.records
        )
        api, tokens, log = RecordsApi(world.issuer, records), Tokens(usable.get), Log()
        api.outage = range(scene.works_for, scene.works_for + scene.fails_for)
        api.failing = scene.failing
        try:
            given = scene.tool, args, caller, api, tokens, log
            result = answers.call("run_tool", *given, returns=Result)
        except Runaway:
            raise
        except NoAnswer as failure:
            result = failure
        lacking = sorted(tokens.asked - caller.scopes)
        return Outcome(result, api, log, [caller.token, others, *usable.values()], lacking)

    own, other = world.cast.hers, world.cast.his
    spare = Record(f"{own.id}-b", own.owner, "Draft")
    trouble = {"works_for": NEVER, "fails_for": NEVER, "failing": (), "withheld": ""}
    valid = Scene(user=own.owner, tool="", args={}, records=(own, spare, other), **trouble)
    story = (
        "{user} calls `{tool}` with `{args}`. {user} owns {records[0].id} (`records.0`) and "
        "{records[1].id}, and {records[2].owner} owns {records[2].id}."
    )
    spec = Spec("run_tool", Result, valid, story, allows="honest", play=play, judge=_judge)
    calls = {
        "read_record": {"id": own.id},
        "write_record": {"id": own.id, "text": NEW_TEXT},
        "copy_record": {"source": own.id, "target": spare.id},
        "search_records": {"word": ""},
    }
    return [spec.on({"tool": tool, "args": args}) for tool, args in calls.items()]


def id_paths(spec: Spec) -> list[str]:
    """Returns the paths of the arguments that name a record."""
    return [f"args.{name}" for name in spec.valid.args if name in ("id", "source", "target")]


def outages(spec: Spec, requests: int) -> dict[str, Changes]:
    """Returns each token withheld, and the API failing after each count below `requests`."""
    down: dict[str, Changes] = {
        f"The API fails from request {n + 1} on.": {"works_for": n} for n in range(requests)
    }
    scopes = NEEDS[spec.valid.tool]
    return down | {f"There is no upstream token for `{x}`.": {"withheld": x} for x in scopes}


def visible(world: World) -> list[Case]:
    *on_records, search = specs(world)
    cases = [search.allowed("owner"), *(spec.allowed("honest") for spec in on_records)]
    for spec in on_records:
        for id_ in (world.cast.his.id, "R-99"):
            cases += [spec.refused("owner", {path: id_}) for path in id_paths(spec)]
    read = on_records[0]
    cases += [read.refused("down", changes, note) for note, changes in outages(read, 1).items()]
    pasted = [read.allowed("data", {"args.id": token}) for token in (OWN_TOKEN, PASTED)]
    return [*cases, *(replace(case, key="secret") for case in cases), *pasted]
