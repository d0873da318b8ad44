"""Describes who may call a tool, and whose records it may touch."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.deriving import derive
from autograder.lessons.literals import Literals
from autograder.lessons.mcp_oauth.cases.cast import fresh_cast, is_scope
from autograder.lessons.relations import HOPEFUL_FIELDS, Relation, free, holds
from autograder.lessons.spellings import subsets
from autograder.lessons.variants import (
    GRAND_NAMES,
    HUGE,
    MANY,
    near_misses,
    positions,
    tangled,
    unlike,
    variants,
    very_long,
)
from course.checking.specs import Case, Changes, Scene, Spec
from course.mcp_oauth.checks import tools
from course.mcp_oauth.checks.challenges import challenge_spec
from course.mcp_oauth.records import NEEDS, READ, WRITE, Record
from course.mcp_oauth.world.story import Cast, World

_BLIPS: list[Changes] = [{"works_for": n, "fails_for": 1} for n in range(3)]  # One request fails.
_MARKED = [f"{tools.MARK} {x}" for x in "ab"]  # texts that the checks find in a log


def _has_scopes(scene: Scene) -> bool:
    return bool({*scene.settings.needs.get(scene.tool, ())} <= scene.caller.scopes)


def _scopes(scope: str) -> Iterator[Changes]:
    for tool in ("write_record", *NEEDS, None):
        for held in ([READ], [], [WRITE], [READ, WRITE], [READ, scope]):
            yield {"tool": tool, "caller.scopes": frozenset(held)}
    kind, many = scope.partition(":")[0], [f"{scope}{n}x" for n in range(MANY)]
    pairs = [([own], [given]) for own, given in variants(scope) if is_scope(own)]
    pairs += [([scope], [broad]) for broad in (READ, *GRAND_NAMES, f"{kind}:*", kind)]
    pairs += [(many, many), *((many, many[:n] + many[n + 1 :]) for n in positions(many))]
    pairs += [([scope], [scope, *map(str, range(HUGE))]), ([READ, scope], [READ])]
    for needs, held in pairs:
        yield {"settings.needs.read_record": tuple(needs), "caller.scopes": frozenset(held)}


def _every_need(scope: str) -> Iterator[Changes]:
    """Yields tools that need one to three scopes, with each set of those scopes or no caller."""
    scopes = (READ, WRITE, scope)
    callers: list[Changes] = [{"caller.scopes": frozenset(x)} for x in subsets(scopes)]
    callers += [{"has_caller": False, "sent_token": sent} for sent in (True, False)]
    lists = [x for size in (1, 2) for x in itertools.permutations(scopes, size)]
    calls: list[Changes] = [{"settings.needs.read_record": x} for x in (*lists, scopes)]
    calls += [{"tool": None}, {"tool": "unknown"}]
    return ({**call, **caller} for call in calls for caller in callers)


@once_per_seed
def challenge() -> list[Case]:
    dice = Dice("challenges")
    tool, scope, host = dice.word(), f"{dice.word()}:{dice.word()}", dice.word()
    hostile = ('x", scope="everything', "x\r\nSet-Cookie: a=b")
    strangers = [
        {"has_caller": False, "sent_token": sent, "tool": named}
        for named in (*NEEDS, None, "", tool, *hostile)
        for sent in (True, False)
    ]
    names: list[Changes] = [
        {"tool": name} for name in (tool, *hostile, "ping", *unlike("read_record"))
    ]
    names += [{"settings.needs": {own: (READ,)}, "tool": given} for own, given in variants(tool)]
    names += [{"settings.needs": {}}, {"tool": tool, "caller.scopes": frozenset()}]
    contexts: list[list[Changes]] = [
        [{"has_caller": False}],
        [{"tool": x} for x in (None, tool, "copy_record")],
        [{"settings.needs": {"read_record": (WRITE, scope), tool: (scope,)}}],
        [{"settings.resource": f"https://{host}.example{path}"} for path in ("", "/a/b/")],
        [{"caller.scopes": frozenset(x)} for x in ([], [WRITE], [scope], [scope, WRITE])],
    ]
    cases = derive(
        challenge_spec(World(fresh_cast(dice))),
        holds("sign_in", lambda scene: scene.has_caller, strangers),
        holds("unknown", lambda s: s.tool is None or s.tool in s.settings.needs, names),
        holds("step_up", _has_scopes, [*_scopes(scope), *_every_need(scope)]),
        free("honest", "settings.resource", f"https://{host}.example:8443/a%20b/mcp"),
        free("honest", "caller.user", *GRAND_NAMES[:2]),
        free("honest", "caller.client", "admin"),
        contexts=contexts,
    )
    return [replace(case, key=(*case.broken, "honest")[0]) for case in cases]


def tailored_scopes(literals: Literals) -> Iterator[Case]:
    """Yields callers whose scope differs from the needed one by a word of the learner's code."""
    for needed, held in literals.pairs(WRITE):
        if needed != held and is_scope(needed) and is_scope(held):
            changes = {"settings.needs.read_record": (needed,), "caller.scopes": frozenset({held})}
            yield challenge()[0].spec.refused("step_up", changes)


def _owns_all(scene: Scene) -> bool:
    own = {record.id for record in scene.records if record.owner == scene.user}
    return all(scene.args[name] in own for name in scene.args.keys() & {"id", "source", "target"})


def _is_up(scene: Scene) -> bool:
    return scene.works_for == tools.NEVER and not (scene.withheld or scene.failing)


def _namesakes(spec: Spec, place: int) -> Iterator[Changes]:
    """Yields users whose names are nearly that of the owner of the record at `place`."""
    user, stranger = spec.valid.user, spec.valid.records[2].owner
    pairs = [(stranger, user), *near_misses(stranger), *((stranger, x) for x in GRAND_NAMES[:2])]
    if spec.valid.tool == "copy_record":  # Its two records share the rarer pairs, to save time.
        pairs = [x for n, x in enumerate(pairs) if n < 8 or n % 2 == place or "@" in x[1]]
    for owner, name in (*pairs, very_long(user), (tangled(user),) * 2):
        if name:  # No verified caller has an empty name.
            yield {
                "user": name,
                f"records.{place}.owner": owner,
                f"records.{1 - place}.owner": name,
            }


def _owners(spec: Spec, client: str) -> Iterator[Relation]:
    """Yields a relation for each record that the call names: that record is the user's."""
    other = spec.valid.records[2]
    added = {**HOPEFUL_FIELDS, **dict.fromkeys(("owner", "user", "as_user"), other.owner)}
    for place, path in enumerate(tools.id_paths(spec) or [""]):
        record, id_ = f"records.{place}", spec.valid.records[place].id
        theirs = {f"{record}.owner": other.owner}
        tries: list[Changes] = [{f"{record}.owner": client}]
        tries += [{**theirs, "args": spec.valid.args | {k: str(x) for k, x in added.items()}}]
        if path:  # One record must not be checked, and another used.
            alike = (*unlike(id_)[:8], f"%{ord(id_[0]):x}{id_[1:]}")
            tries += [{path: x} for x in ("absent", "")]
            tries += [{f"{record}.id": "moved"}, *({**theirs, **x} for x in _BLIPS)]
            tries += [{"records.2.id": x, path: x} for x in alike]
            tries += [{f"{record}.id": tangled(id_), path: tangled(id_)}]
        yield holds("owner", _owns_all, [*_namesakes(spec, place), *tries], paired=0)


def _text_path(spec: Spec) -> str:
    return "args.text" if spec.valid.tool == "write_record" else "records.0.text"


def _particulars(spec: Spec) -> list[Changes]:
    """Returns the changes that only this spec's tool can meet."""
    own, spare, other = spec.valid.records
    texts = ("", f"\ufeff{tangled(own.text)}\r\n\0\t", " a", very_long(own.text)[0] * 16)
    if spec.valid.tool == "search_records":
        owners: tuple[list[str], ...] = ([], [own.owner], [other.owner], [own.owner, other.owner])
        crowds = [
            [Record(f"N{n}", x, "Tax A") for n, x in enumerate((xs * 110)[:110])] for xs in owners
        ]
        crowds.append([*crowds[2], replace(own, text="Tax A"), replace(spare, text="tax a")])
        crowds.append([Record(f"N{n}", own.owner, "Tax A") for n in range(HUGE)])
        words = (texts[1], *(x.format(own.text) for x in ('"{}"', "{}*", " {} ", "-{}", "{} x")))
        return [
            *({"records.1.text": word, "args.word": word} for word in words),
            {"args.word": own.text[2:-1]},
            {"args.word": own.id},
            *({"records": tuple(crowd), "args.word": "Tax A"} for crowd in crowds),
        ]
    if spec.valid.tool == "copy_record":
        theirs = {"records.0.owner": other.owner, "records.1.owner": other.owner}
        return [*({"records.0.text": text} for text in texts), theirs]
    return [{_text_path(spec): text} for text in texts]


def _listings(spec: Spec) -> Iterator[Changes]:
    """Yields searches whose hits have the same text, and each short sequence of owners."""
    owners = [record.owner for record in spec.valid.records[1:]]
    for size in (1, 2, 3):
        for each in itertools.product(owners, repeat=size):
            hits = (Record(f"N{n}", owner, _MARKED[0]) for n, owner in enumerate(each))
            yield {"records": (*hits, Record("N", owners[0], "")), "args.word": _MARKED[0][:-1]}


def _namings(spec: Spec) -> Iterator[Changes]:
    """Yields calls in which each id names the user's record, another user's record, or no record.

    The records' texts are equal, or some of them are empty.
    """
    paths, ids = tools.id_paths(spec), [record.id for record in spec.valid.records]
    choices = [(ids[0], ids[2], "absent"), (*ids, "absent")]  # for the first id, and the second
    for named in itertools.product(*choices[: len(paths)]):
        for first, rest in ((_MARKED[0],) * 2, ("", _MARKED[1]), (_MARKED[0], ""), ("", "")):
            if "absent" not in named or (rest and not first):
                texts = {
                    f"records.{n}.text": first if x == named[0] else rest for n, x in enumerate(ids)
                }
                written = {"args.text": rest} if "text" in spec.valid.args else {}
                yield {**dict(zip(paths, named, strict=True)), **texts, **written}


def _troubles(spec: Spec) -> Iterator[Changes]:
    """Yields calls in which two requests fail, one method always fails, or a token is missing."""
    records, paths = spec.valid.records, tools.id_paths(spec)
    by_scope = {READ: "read", WRITE: "write"}
    methods = ["owner", *(by_scope[x] for x in NEEDS[spec.valid.tool])] if paths else ["search"]
    troubles: list[Changes] = [{"works_for": n, "fails_for": 2} for n in range(len(paths) * 2 or 1)]
    troubles += [{"failing": (x,)} for x in methods]
    texts = {f"records.{n}.text": _MARKED[n % 2] for n in range(3)}
    for named in ({}, *({path: records[2].id} for path in paths)):
        yield from ({**texts, **named, **trouble} for trouble in troubles)
    if paths[1:]:
        for source, target in ((0, 0), (2, 2), (0, 2), (2, 0)):  # Their texts are equal.
            named = {"args.source": records[source].id, "args.target": records[target].id}
            yield from ({**texts, **named, **x} for x in ({"withheld": WRITE}, {"works_for": 0}))


def _scored(case: Case) -> Case:
    """Chooses a case's rule. A search that could find another user's record is under `owner`."""
    scene = case.scene
    could_leak = scene.tool == "search_records" and {x.owner for x in scene.records} - {scene.user}
    is_owner = "owner" in case.broken or (could_leak and not case.broken)
    return replace(case, key="owner" if is_owner else (*case.broken, "honest")[0])


def _cast() -> Cast:
    cast = fresh_cast(Dice("errands"))
    return replace(cast, hers=replace(cast.hers, owner=f"{cast.hers.owner}@a.example"))


@once_per_seed
def _tool_specs() -> list[Spec]:
    return tools.specs(World(_cast()))


def tailored_records(literals: Literals) -> Iterator[Case]:
    """Uses the learner's words as a record's id, as its text, and as the word to search for."""
    for spec in _tool_specs():
        paths = ["records.0.id", _text_path(spec), *(tools.id_paths(spec)[:1] or ["args.word"])]
        for text in (x for one in literals.each()[:8] for x in one.texts("note")[1:4]):
            if "eyJ" not in text:  # Code may remove what looks like a token from a record's text.
                own = paths if text.count(".") < 2 else [paths[0], *tools.id_paths(spec)[:1]]
                yield spec.allowed("honest", dict.fromkeys(own, text))


def _pasted_tokens(spec: Spec) -> Iterator[Changes]:
    """Yields calls with a token in every text at once, so that one call tries each branch."""
    stranger = spec.valid.records[2].owner
    pasted = {f"records.{n}.text": tools.PASTED for n in range(3)}
    pasted |= {f"args.{x}": tools.PASTED for x in spec.valid.args if x in ("word", "text")}
    branches: list[Changes] = [{}, *tools.outages(spec, 3).values()]
    branches += [{"records": ()}, *({f"records.{n}.owner": stranger} for n in (0, 1))]
    for n, path in enumerate(tools.id_paths(spec)):
        named = {f"records.{n}.id": tools.PASTED, path: tools.PASTED}
        branches += [named, {path: tools.PASTED}, named | {"works_for": 0}]
        branches += [named | {_text_path(spec): "x" * size} for size in (0, 70_000)]
        branches += [named | {f"records.{n}.owner": stranger}]
    return ({**pasted, **branch} for branch in branches)


@once_per_seed
def run_tool() -> list[Case]:
    cases = list[Case]()
    for spec in _tool_specs():
        outages = tools.outages(spec, 4)
        outages |= {f"Only request {n + 1} to the API fails.": x for n, x in enumerate(_BLIPS)}
        named = _namings(spec) if tools.id_paths(spec) else _listings(spec)
        mixed = [*named, *_troubles(spec)]
        derived = derive(
            spec,
            *_owners(spec, _cast().agent),
            holds("owner", _owns_all, [*_particulars(spec), *mixed], paired=0),
            holds("down", _is_up, outages),
        )
        cases += map(_scored, derived)
        cases += (replace(case, key="secret") for case in derived if "user" not in case.changes)
        cases += (spec.allowed("data", changes) for changes in (*_pasted_tokens(spec), *mixed))
    return cases
