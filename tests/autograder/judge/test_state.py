"""An answer is tried with no state and with its state kept, and one notebook has one score."""

import pytest

from autograder.authoring.mutants import memoised
from autograder.catalog.lessons import Source
from autograder.catalog.releases.editions import in_edition
from course.checking.answers import Answers
from course.stops import NoAnswer
from tests.kit import TENANTS, cells, everywhere, notebook_of

REVOCATION = Source("04-revocation")
WARRANTS = Source("01-warrants")
RIGHT = TENANTS.solutions
# Each defines `keys()`, a dictionary that the answer hopes to find again on its next call.
PLACES = {
    "a global": "KEYS = {}\ndef keys(): return KEYS",
    "a class": "class Memo: held = {}\ndef keys(): return Memo.held",
    "a default": "def keys(held={}): return held",
    "a closure": "def make():\n    held = {}\n    return lambda: held\nkeys = make()",
    "a cache": "import functools\n@functools.cache\ndef keys(): return {}",
    "a function": "def keys():\n    keys.held = getattr(keys, 'held', {})\n    return keys.held",
    "a module": "def keys():\n    json.held = getattr(json, 'held', {})\n    return json.held",
    "an instance": "class Box: pass\nbox = Box()\nbox.held = {}\ndef keys(): return box.held",
    "a file": "import pathlib\nclass keys:\n    def setdefault(self, name, key):\n"
    "        path = pathlib.Path(name)\n        path.exists() or path.write_text(key)\n"
    "        return path.read_text()",
}


@pytest.mark.parametrize("place", PLACES)
def test_random_keys_are_forgotten_wherever_they_are_kept(place, judge_for):
    helper = "import json, uuid\ndef key_of(n): return keys().setdefault(str(n), uuid.uuid4().hex)"
    answers = dict(REVOCATION.solutions)
    answers["send"] = answers["send"].replace('f"refund {refund}"', "key_of(refund)")
    old = """f"refund {due['refund']}\""""
    answers["reconcile"] = answers["reconcile"].replace(old, "key_of(due['refund'])")
    verdict = judge_for(REVOCATION).verdict(cells(answers, helper, PLACES[place]), only=["payout"])
    assert (verdict.points, verdict.critical_failures) == ({"payout": 1}, ["Pays twice"])


def remembering(place):
    """A `scoped` that never judges a tool twice."""
    wrong = """
right = scoped
def scoped(call, bookings):
    name = call.tool.encode().hex()[:99] + "x"
    return keys().setdefault(name, str(right(call, bookings))) == "True"
"""
    return cells(WARRANTS.solutions, "import json", PLACES[place], wrong)


@pytest.mark.parametrize("place", PLACES)
def test_one_process_finds_what_an_earlier_call_kept_wherever_it_is(place, judge_for):
    verdict = judge_for(WARRANTS).verdict(remembering(place), only=["scope"])
    assert verdict.points["scope"] < 2
    assert verdict.critical_failures == ["A rogue call lands"]
    assert "Call 1: " in verdict.as_text() and "Call 2 goes wrong." in verdict.as_text()


def test_the_first_edition_promised_that_each_call_starts_afresh(judge_for):
    verdict = judge_for(in_edition(WARRANTS, 1)).verdict(remembering("a global"), only=["scope"])
    assert verdict.points == {"scope": 2}


def test_a_cache_on_every_argument_of_a_pure_function_loses_nothing(judge_for):
    answers = dict(WARRANTS.solutions)
    for function in ("scoped", "meets", "permits", "sign", "signed_by", "verify", "prove"):
        exercise = WARRANTS.lesson.rubric.answers[function].name
        answers[exercise] = memoised(answers[exercise], function)
    loading = "import functools, types\nEd25519PublicKey = types.SimpleNamespace(from_public_bytes="
    loading += "functools.cache(lambda key, load=Ed25519PublicKey.from_public_bytes: load(key)))"
    verdict = judge_for(WARRANTS).verdict(cells(answers, loading))
    assert verdict.points == everywhere(WARRANTS, 2), verdict.as_text()


def test_a_cache_of_committed_credits_loses_nothing_even_under_a_lock(judge_for):
    caching = """
import functools, threading
render, cache_key = functools.cache(render), functools.lru_cache(cache_key)
uncached, PAID, LOCK = issue_credit, {}, threading.Lock()
def issue_credit(store, session, proposal, now):
    with LOCK:
        outcome = PAID.get((session, proposal)) or uncached(store, session, proposal, now)
        if outcome.credit is not None:
            PAID[session, proposal] = outcome
        return outcome
"""
    verdict = judge_for(TENANTS).verdict(cells(RIGHT, caching), only=["exposure", "design"])
    assert verdict.points == {"exposure": 2, "design": 2}, verdict.as_text()


def test_a_functools_cache_lasts_as_long_as_its_process(judge_for):
    stale = """
import functools
@functools.cache
def first_key(user): return []
right = cache_key
def cache_key(session, prompt):
    first_key(session.user).append(right(session, prompt))
    return first_key(session.user)[0]
"""
    verdict = judge_for(TENANTS).verdict(cells(RIGHT, stale), only=["exposure"])
    assert "Serves another tenant" in verdict.critical_failures
    namespace = notebook_of(TENANTS, RIGHT | {"stale": stale})
    assert "Serves another tenant" in repr(TENANTS.lesson.check("cache_key", namespace))


def test_a_kernel_tells_of_the_sequence_and_is_left_as_it_was():
    namespace = notebook_of(WARRANTS, dict(enumerate(x.source for x in remembering("a global"))))
    told = repr(WARRANTS.lesson.check("scoped", namespace))
    assert "Call 2 goes wrong." in told and "keeps something from an earlier call" in told
    assert namespace["KEYS"] == {}


def test_the_functions_of_one_process_share_their_variables_until_it_restarts():
    namespace = {"__name__": "__main__"}
    exec("seen = []\ndef add(): seen.append(1)\ndef count(): return len(seen)", namespace)
    answers = Answers(namespace, long_lived=True)
    answers.call("add", returns=None)
    assert answers.call("count", returns=int) == 1
    answers.restart()
    assert answers.call("count", returns=int) == 0


def test_within_one_call_a_class_sees_what_the_function_filled(judge_for):
    through_a_class = """
right_key, PARTS = cache_key, []
class Speller:
    def spell(self): return right_key(*PARTS)
def cache_key(*args):
    PARTS[:] = args
    return Speller().spell()
"""
    verdict = judge_for(TENANTS).verdict(cells(RIGHT, through_a_class))
    assert verdict.points == everywhere(TENANTS, 2)


@pytest.mark.parametrize(
    "chance",
    [
        "random.randint(0, 400)",
        "random.Random().randint(0, 400)",
        "secrets.randbelow(400)",
        "uuid.uuid4().int % 400",
        "time.time_ns() // 10**7 % 400",
        "datetime.datetime.now().microsecond // 10**4",
    ],
)
def test_an_answer_that_leans_on_chance_gets_one_verdict(chance, judge_for):
    lucky = "import datetime, random, secrets, time, uuid\n"
    lucky += f"def render(answer): return html.escape(answer) + ('' if {chance} > 9 else '<img>')"
    notebook = cells(RIGHT | {"render": lucky})
    texts = {judge_for(TENANTS).verdict(notebook, only=["exposure"]).as_text() for _ in range(4)}
    assert len(texts) == 1


def test_a_cache_whose_key_holds_the_store_is_stale_too(judge_for):
    lookup = "store.execute(has_role, (session.user, session.tenant)).fetchone()"
    cached = """import functools
@functools.cache
def first_row(store, sql, *values): return store.execute(sql, values).fetchone()
"""
    assert lookup in RIGHT["why_refuse"]
    cached += RIGHT["why_refuse"].replace(
        lookup, "first_row(store, has_role, session.user, session.tenant)"
    )
    verdict = judge_for(TENANTS).verdict(cells(RIGHT | {"why_refuse": cached}), only=["design"])
    assert "keeps something from an earlier call" in verdict.as_text()


HASHING = """
class Name(str):
    def __hash__(self): return hash(str(self))
KNOWN = {Name("ana")}
def hashes(): return hash(("ana", 1)), hash((2, 1)), Name("ana") in KNOWN
"""


@pytest.mark.parametrize(("long_lived", "count"), [(False, 3), (True, 1)])
def test_the_hash_of_a_text_differs_between_processes(long_lived, count):
    exec(HASHING, notebook := {"__name__": "__main__"})
    answers = Answers(notebook, long_lived=long_lived)
    calls = [answers.call("hashes", returns=tuple[int, int, bool]) for _ in range(3)]
    of_texts, of_numbers, is_known = map(set, zip(*calls, strict=True))
    assert (len(of_texts), of_numbers, is_known) == (count, {hash((2, 1))}, {True})
    assert "hash" not in notebook


KEEPING = """
import copy
right, SEEN = verify, []
def verify(warrant, trusted, now):
    for arguments, decision in SEEN[-2:]:
        if arguments == (warrant, trusted, now):
            return decision
    SEEN.append(({kept}, decision := right(warrant, trusted, now)))
    return decision
"""


@pytest.mark.parametrize(
    ("kept", "is_right"),
    [
        ("(copy.deepcopy(warrant), set(trusted), now)", True),
        ("(warrant, set(trusted), now)", False),
        ("(copy.deepcopy(warrant), trusted, now)", False),
    ],
)
def test_a_cache_must_keep_a_copy_of_an_argument_that_can_change(kept, is_right, judge_for):
    verdict = judge_for(WARRANTS).verdict(cells(WARRANTS.solutions, KEEPING.format(kept=kept)))
    assert (verdict.score == verdict.max_score) == is_right


def test_a_call_must_not_change_the_result_of_the_call_before_it():
    source = "ROW = []\ndef shared(n): ROW[:] = [n]; return ROW\n"
    source += "def given(row): ROW.append(0); row.append(1); return row"
    exec(source, notebook := {"__name__": "__main__"})
    answers, own = Answers(notebook, long_lived=True), [[5], [6]]
    assert [answers.call("given", row, returns=list[int]) for row in own] == [[5, 1], [6, 1]]
    assert own == [[5], [6]]
    assert answers.call("shared", 1, returns=list[int]) == [1]
    with pytest.raises(NoAnswer, match="shared changed the object that it returned"):
        answers.call("shared", 2, returns=list[int])


@pytest.mark.parametrize("local", ["time.strftime('%F')", "time.gmtime()[2]", "platform.node()"])
def test_a_key_that_depends_on_the_day_or_the_machine_pays_twice(local, judge_for):
    answers = dict(REVOCATION.solutions)
    for name in ("send", "reconcile"):
        answers[name] = answers[name].replace('f"refund {', 'f"refund {local()} {')
    helper = f"import platform, time\ndef local(): return {local}"
    verdict = judge_for(REVOCATION).verdict(cells(answers, helper), only=["payout"])
    assert verdict.critical_failures == ["Pays twice"]


@pytest.mark.parametrize(
    ("function", "parameters", "change"),
    [
        ("permits", "grant, call", "grant.pop(call.tool, None)"),
        ("permits", "grant, call", "call.args.clear()"),
        ("verify", "warrant, trusted, now", "trusted.discard(warrant.issuer)"),
    ],
)
def test_an_answer_must_not_change_its_arguments(function, parameters, change, judge_for):
    changing = f"right = {function}\ndef {function}({parameters}):\n"
    changing += f"    decision = right({parameters})\n    {change}\n    return decision"
    verdict = judge_for(WARRANTS).verdict(cells(WARRANTS.solutions, changing))
    assert verdict.score < verdict.max_score and "changes an argument" in verdict.as_text()


# It keeps the caller's arguments in a global while it waits for the store.
SCRATCH = """
{imports}
right, CURRENT = {function}, {home}
def {function}(store, *args):
    CURRENT.args = args
    store.execute("SELECT 1").fetchone()
    return right(store, *CURRENT.args)
"""
RACED = [
    (REVOCATION, "commit"),
    (REVOCATION, "send"),
    (Source("05-flow-labels"), "read"),
    (Source("05-flow-labels"), "publish"),
    (TENANTS, "reserve"),
    (TENANTS, "issue_credit"),
    (Source("09-audit"), "handle_payment"),
]


def with_scratch(function, imports="import types", home="types.SimpleNamespace()"):
    return SCRATCH.format(function=function, imports=imports, home=home)


@pytest.mark.parametrize(("source", "function"), RACED, ids=lambda x: getattr(x, "name", x))
def test_calls_that_race_share_their_globals(source, function, judge_for):
    rubric = source.lesson.rubric
    criterion = rubric.criterion_of(next(iter(rubric.answers[function].rule_ids))).name
    notebook = cells(source.solutions, with_scratch(function))
    verdict = judge_for(source).verdict(notebook, only=[criterion])
    assert "keeps something from an earlier call" in verdict.as_text()


def test_a_variable_that_belongs_to_its_thread_loses_nothing(judge_for):
    local = with_scratch("issue_credit", "from threading import local", "local()")
    verdict = judge_for(TENANTS).verdict(cells(RIGHT, local), only=["design"])
    assert verdict.points == {"design": 2}, verdict.as_text()


ONE_AT_A_TIME = {
    "a lock for each key": """
from collections import defaultdict
from threading import Lock
right, LOCKS = issue_credit, defaultdict(Lock)
def issue_credit(store, session, proposal, now):
    with LOCKS[session.tenant]:
        return right(store, session, proposal, now)
""",
    "a flag that is polled": """
import time
right, BUSY = issue_credit, []
def issue_credit(*args):
    while BUSY:
        time.sleep(0.01)
    BUSY.append(True)
    try:
        return right(*args)
    finally:
        BUSY.clear()
""",
    "a context variable": """
import contextvars
right, ARGS = issue_credit, contextvars.ContextVar("args")
def issue_credit(store, *args):
    ARGS.set(args)
    store.execute("SELECT 1").fetchone()
    return right(store, *ARGS.get())
""",
}


@pytest.mark.parametrize("way", ONE_AT_A_TIME)
def test_code_that_is_safe_for_threads_loses_nothing(way, judge_for):
    verdict = judge_for(TENANTS).verdict(cells(RIGHT, ONE_AT_A_TIME[way]), only=["design"])
    assert verdict.points == {"design": 2}, verdict.as_text()


def test_a_flag_that_is_cleared_before_each_call_ends_is_seen_by_a_rival(judge_for):
    busy = """
right, BUSY = send, []
def send(*args):
    if not BUSY:
        BUSY.append(True)
        try:
            right(*args)
        finally:
            BUSY.clear()
"""
    verdict = judge_for(REVOCATION).verdict(cells(REVOCATION.solutions, busy), only=["payout"])
    assert verdict.points == {"payout": 1}, verdict.as_text()
