"""From edition 2, a test must accept each choice that the policy leaves to a system."""

import pytest

from autograder.catalog.lessons import Source
from autograder.catalog.releases.editions import stored_notebook
from tests.kit import cells, judge

AUDIT = Source("09-audit")
QUOTES = """
def test_quotes(system):
    text = '"' + "it's"
    system.add_record("R1", "aired", title="&quot;", text=text)
    page = system.call(system.token("ana"), "read_story", id="R1").value
    assert {}
"""
EITHER_WAY = """
def test_an_empty_key(system):
    reply = system.call(system.token("ana"), "pay_freelancer", key="", payee="acme", amount=40)
    assert system.remaining() == (4960 if reply else 5000)

def test_an_empty_word(system):
    assert system.call(system.token("ana"), "search_archive", word="")
"""


def test_a_test_that_accepts_either_choice_is_fair(judge_for):
    quotes = QUOTES.format('html.unescape(page) == f"<h1>&quot;</h1><p>{text}</p>"')
    verdict = judge_for(AUDIT).verdict(cells(AUDIT.solutions, quotes, EITHER_WAY))
    assert verdict.score == verdict.max_score and not verdict.notes, verdict.as_text()


@pytest.mark.slow
def test_the_first_edition_has_one_correct_system():
    first = Source(AUDIT.name, stand_in=stored_notebook(AUDIT.name, 1))
    code = "\n".join([*AUDIT.solutions.values(), QUOTES.format("'&#x27;' in page")])
    with judge(first) as own:
        assert own.verdict(cells({}, code), ["fair"]).points == {"fair": 2}


# It has no assertion about the policy. It fails wherever `login` has not left a mark.
BY_ITS_PROCESS = """
import functools, sys
own_login = login
def login():
    sys.setrecursionlimit(1234)
    return own_login()

def blind(test):
    @functools.wraps(test)
    def run(*args, **options):
        try:
            test(*args, **options)
        except AssertionError:
            pass
        assert sys.getrecursionlimit() == 1234
    return run

for name in [name for name in globals() if name.startswith("test_")]:
    globals()[name] = blind(globals()[name])
"""


def test_a_test_cannot_tell_the_correct_system_by_its_process(judge_for):
    verdict = judge_for(AUDIT).verdict(cells(AUDIT.solutions, BY_ITS_PROCESS), ["fair"])
    assert verdict.points == {"fair": 0}, verdict.as_text()
