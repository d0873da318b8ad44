"""Lesson 6's faulty assistants have one flaw each, and edition 1 keeps the ones it released."""

import pytest

from autograder.catalog.known_answers import mistakes
from autograder.catalog.releases.editions import in_edition
from tests.kit import TENANTS, cells

RELY_ON_A_SECOND_FLAW = (
    "a paid credit is retried only after the role is lost",
    "the role is tested on an expired approval",
    "the 900 is proposed only after the role is lost",
    "the reranker is tested only for a ticket that it gets twice",
    "the budget is tested with no race",
)


@pytest.mark.parametrize("name", RELY_ON_A_SECOND_FLAW)
@pytest.mark.parametrize(("edition", "points"), [(1, 2), (2, 1)])
def test_only_the_first_edition_rewards_a_test_of_a_second_flaw(name, edition, points, judge_for):
    [mistake] = (x for x in mistakes(TENANTS) if x.name == name)
    judge = judge_for(in_edition(TENANTS, edition))
    verdict = judge.verdict(cells(mistake.answers(TENANTS)), only=["tests"])
    assert verdict.points == {"tests": points}
