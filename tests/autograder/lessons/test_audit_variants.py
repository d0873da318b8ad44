"""Every system that the audit draws is fair, and stays as it was handed out."""

import collections
import hashlib
import itertools
from dataclasses import replace

import pytest

from autograder.catalog.lessons import Source
from autograder.lessons.audit import handouts
from autograder.lessons.audit.fairness import faults_in_exposing, faults_in_repairing
from autograder.lessons.audit.systems.pool import FLAWS, SITES
from autograder.lessons.audit.systems.variant import applies, draw
from course.audit.records import Call
from course.audit.rubric import PARTS
from course.audit.testing.system import System
from course.audit.testing.world import World

SEED = "a term"
CLASS = [draw(SEED, place) for place in range(1, 201)]


def faults(variant):
    return [*faults_in_exposing(variant), *faults_in_repairing(variant)]


def test_the_pool_is_large_and_covers_every_lesson():
    assert len(FLAWS) >= 24
    assert {flaw.lesson for flaw in FLAWS} == set(range(1, 9))
    assert all(len(flaw.wrong) > 1 for flaw in FLAWS)
    assert all(len(site.right) > 1 for site in SITES.values())
    assert {flaw for variant in CLASS for flaw in variant.wrong} == {
        flaw for flaw in FLAWS if not flaw.in_the_open
    }


def test_each_system_is_as_long_and_as_hard_as_the_next():
    for variant in (*CLASS, *(draw(SEED, place) for place in (0, *range(201, 1001)))):
        bands = collections.Counter(flaw.band for flaw in variant.wrong)
        assert bands == {"easy": 2, "medium": 2, "hard": 2}
        assert [len(variant.flaws_in(part)) for part in PARTS] == [2, 2, 2]
        lines = "".join(variant.pull_request.files.values()).splitlines()
        assert 120 <= len(lines) <= 180 and max(map(len, lines)) <= 120


def test_policies_and_flaws_differ_within_a_class_and_between_seeds():
    assert len({variant.pull_request.rules for variant in CLASS}) == len(CLASS)
    assert len({frozenset(variant.wrong) for variant in CLASS}) > 190
    assert draw("another term", 1).pull_request.rules != CLASS[0].pull_request.rules
    assert draw("another term", 0) == draw(SEED, 0)


def test_what_a_seed_draws_never_changes():
    """Classes hold these systems. A pool that draws others must come in beside this one.

    Only the wording of the rules may change.
    """
    drawn = [(replace(v.pull_request, rules=()), [x.name for x in v.wrong]) for v in CLASS]
    assert hashlib.sha256(repr(drawn).encode()).hexdigest()[:16] == "66350259a8062e3f"


def test_fifteen_values_of_after_reach_every_step():
    for variant in CLASS[:40]:
        business, big = variant.policy.business, variant.policy.threshold + 1
        for code in (variant.code(), variant.code(*variant.wrong)):
            world, token = World(business, code), System(None, business).token("ana")
            world.put("approvals", 1, "north", "ben", "acme", big, world.now, 0)
            payment = {"key": "k", "payee": "acme", "amount": big, "approval": 1}
            assert not world.crash(Call(token, business.tools["pay"], payment), 14)
            assert world.bank.paid


def test_the_public_handout_is_current():
    handout = handouts.read(Source("09-audit"))
    assert all(handout.system_at(n) == draw("authlab", n).pull_request for n in range(len(handout)))


@pytest.mark.parametrize("place", [0, 1])
def test_a_sample_is_fair(place):
    assert faults(draw(SEED, place)) == []


@pytest.mark.slow
@pytest.mark.sampled(4)
@pytest.mark.parametrize("variant", CLASS[1:50], ids=lambda variant: variant.number)
def test_so_is_each_in_a_class(variant):
    assert faults(variant) == []


@pytest.mark.slow
@pytest.mark.parametrize("flaw", FLAWS, ids=lambda flaw: flaw.name)
@pytest.mark.sampled(8)
def test_so_is_each_spelling_of_each_flaw(flaw):
    suitable = (variant for variant in CLASS[50:] if applies(flaw.when, variant.policy))
    for spelling, variant in zip(
        flaw.wrong, itertools.islice(suitable, FLAWS.index(flaw) % 9, None), strict=False
    ):
        assert faults(replace(variant, wrong={flaw: spelling})) == []
