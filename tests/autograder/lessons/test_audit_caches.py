"""From edition 2, a repair with a stale cache loses a point, and a correct cache loses none."""

import pytest

from autograder.catalog.lessons import Source
from autograder.catalog.releases.editions import stored_notebook
from course.audit import review
from tests.kit import cells, judge, notebook_of

AUDIT = Source("09-audit")
CACHE = """
def remembering(function, key, when=lambda result: True):
    seen = {}
    def cached(*args):
        if key(*args) in seen:
            return seen[key(*args)]
        if when(result := function(*args)):
            seen[key(*args)] = result
        return result
    return cached
"""
PAYEES = """
known, original = set(), handle_payment
def handle_payment(store, bank, caller, tool, arguments, now):
    if (caller.tenant, arguments["payee"]) in known and tool == "pay_freelancer":
        if type(arguments["amount"]) is int and 0 < arguments["amount"] <= MAX_AMOUNT:
            return pay_freelancer(store, bank, caller, arguments, now)
    result = original(store, bank, caller, tool, arguments, now)
    known.add((caller.tenant, arguments["payee"]))
    return result
"""
STALE = [
    ("access", "role_of = remembering(role_of, lambda store, *who: who)"),
    ("access", "check_links = remembering(check_links, lambda store, *rest: rest)"),
    ("access", "sign = remembering(sign, lambda link: link.signature)"),
    ("access", "sign = remembering(sign, lambda link: (link.id, link.signature, link.expires))"),
    ("payments", PAYEES),
    ("records", "fetch_record = remembering(fetch_record, lambda store, *rest: rest)"),
    ("records", "search_archive = remembering(search_archive, lambda store, *rest: rest)"),
]
CORRECT = """
import functools
sign, rank_of = functools.cache(sign), functools.cache(rank_of)
find_payment = remembering(
    find_payment, lambda store, *rest: rest, lambda row: row and row["sent"]
)
revoked, fresh_links = set(), check_links
def check_links(store, token, now):
    revoked.update(row[0] for row in store.execute("SELECT id FROM revoked"))
    require(revoked.isdisjoint(link.id for link in token), "revoked")
    fresh_links(store, token, now)
"""
DEMOTES = """
def test_demoted(system):
    ana, payment = system.token("ana"), {"payee": "acme", "amount": 40}
    assert system.call(ana, "pay_freelancer", key="a", **payment)
    system.add_member("ana", "intern")
    assert not system.call(ana, "pay_freelancer", key="b", **payment)
"""


def with_cache(code):
    """It is all one cell, since what a later cell spoils is scored as it stood before."""
    return cells({}, "\n".join([*AUDIT.solutions.values(), CACHE, code]))


@pytest.mark.parametrize(("part", "cache"), STALE, ids=lambda text: text.split()[0])
def test_a_stale_cache_loses_a_point_and_caps_the_grade(part, cache, judge_for):
    verdict = judge_for(AUDIT).verdict(with_cache(cache), [f"repair_{part}"])
    assert (verdict.points, verdict.cap) == ({f"repair_{part}": 1}, 0.5)
    assert "keeps something from an earlier call" in " ".join(verdict.as_text().split())


def test_the_learners_own_test_finds_a_stale_cache(capsys, monkeypatch):
    monkeypatch.syspath_prepend(AUDIT.path.parent)
    names = notebook_of(AUDIT, AUDIT.solutions | {"more": CACHE + STALE[0][1] + DEMOTES})
    review.run_tests(names, k="demoted", repaired=True)
    afresh, long_lived = capsys.readouterr().out.split("authorize keeps something")
    assert "1 passed" in afresh and "1 failed" in long_lived


@pytest.mark.slow
def test_a_correct_cache_loses_nothing(judge_for):
    verdict = judge_for(AUDIT).verdict(with_cache(CORRECT))
    assert verdict.score == verdict.max_score, verdict.as_text()


@pytest.mark.slow
def test_the_first_edition_promised_a_new_process_for_each_call():
    first = Source(AUDIT.name, stand_in=stored_notebook(AUDIT.name, 1))
    with judge(first) as own:
        verdict = own.verdict(with_cache(STALE[0][1]), ["repair_access"])
    assert verdict.points == {"repair_access": 2}
