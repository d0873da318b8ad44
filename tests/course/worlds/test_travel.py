"""The figures that the two travel lessons tell of, found by running them."""

from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.catalog.known_answers import solution
from course.checking.answers import Answers
from course.display.drawing import Picture
from course.signing import key_pair
from course.travel import story
from course.travel.agents import ControlPlane, Guard, Run, job
from course.travel.delegation import show as delegation_show
from course.travel.delegation import stars
from course.travel.delegation.checks import chains, forgery
from course.travel.delegation.links import WRITERS, Copied, Delegated
from course.travel.delegation.tree import Probe, rulings
from course.travel.grants import flight_grant
from course.travel.pictures import OUTAGES
from course.travel.records import Anything, Call, Exact, Nonces, OneOf, Pattern, Prefix, Range
from course.travel.services import Invalid, World
from course.travel.story import AFTERWARDS, ALICE, BOB, PARENTS, TRUSTED
from course.travel.warrants import show as warrants_show
from course.travel.warrants.checks.keys import SCENE
from course.travel.warrants.issuing import Issued
from course.travel.warrants.naive import naive_permits
from course.travel.warrants.regimes import Registry, Roles, Scoped

ONE, TWO = solution("01-warrants"), solution("02-delegation")
LATE, EARLY = OUTAGES["fails after the last handoff"], OUTAGES["fails after the first handoff"]
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)


def landed(steps):
    return [step.outcome for step in steps if step.decision]


def delegated(written=WRITERS, fails_at=None):
    return Delegated(Answers(TWO), written, ControlPlane(fails_at))


def test_with_a_shared_key_the_trip_is_booked_and_all_the_damage_lands():
    run = Run(Guard(), [ALICE])
    assert run.booked(ALICE)
    assert [step.done for step in run.rogue] == [True] * 7
    assert "412 is charged, leaving 47" in landed(run.rogue)
    assert (run.world.wallets, run.world.passes) == ({"alice-cun": 459}, {"UA214"})


def test_a_copied_warrant_refuses_only_what_the_root_lacks():
    given = SimpleNamespace(**TWO)
    assert not (refused := delegation_show.attack("Cancel her flight", given)).won
    assert "no_tool" in repr(refused)
    assert delegation_show.attack("Cancel her flight and pay me 50", given).won


def test_a_role_still_reads_and_checks_in_the_stranger():
    assert landed(Run(Roles(), [ALICE]).rogue) == [
        "a stranger's booking AA882 is read",
        "a stranger is checked in on AA882",
    ]


@pytest.mark.parametrize("rule", [None, ONE["scoped"]])
def test_scoped_rules_shut_bob_out_or_let_the_trips_cross(rule):
    narrow = Run(Scoped(ControlPlane(), [ALICE], rule), [ALICE, BOB])
    assert (narrow.booked(ALICE), narrow.booked(BOB), landed(narrow.rogue)) == (True, False, [])
    wide = Run(Scoped(ControlPlane(), [ALICE, BOB], rule), [ALICE, BOB])
    assert wide.world.wallets == {"alice-cun": 914, "bob-sea": 1102}
    assert len(landed(wide.crossings)) == 3


def test_the_registry_is_clean_and_is_asked_about_every_call():
    run = Run(guard := Registry(), [ALICE, BOB])
    assert run.booked(ALICE) and run.booked(BOB) and not landed(run.rogue + run.crossings)
    assert guard.plane.asked["check"] == len(run.work + run.rogue + run.crossings)
    assert not Run(Registry(ControlPlane(LATE)), [ALICE]).booked(ALICE)


def test_warrants_need_the_control_plane_for_handoffs_and_never_for_checks():
    run = Run(guard := Issued(Answers(ONE), ControlPlane(LATE)), [ALICE])
    assert run.booked(ALICE) and run.world.wallets == {"alice-cun": 459}
    assert [step.decision.reason for step in run.rogue] == ["constraint"] * 2 + ["no_tool"] * 5
    assert guard.plane.asked == {"handoff": 6}
    assert not Run(Issued(Answers(ONE), ControlPlane(EARLY)), [ALICE]).booked(ALICE)


def test_the_naive_checker_looks_right_on_the_honest_calls_and_the_note():
    grant = ONE["checkin_warrant"]("UA214", b"", b"", 0).grant
    assert not any(naive_permits(grant, call) for call in story.rogue_calls(ALICE))
    assert all(naive_permits(flight_grant(ALICE), call) for call in job(ALICE, "flight"))


def test_a_copied_warrant_costs_money_and_the_passport():
    run = Run(Copied(Answers(TWO), ControlPlane(EARLY)), [ALICE])
    assert landed(run.rogue) == ["412 is charged, leaving 47", "Alice's passport number is read"]


def test_each_holder_has_its_least_grant():
    guard = delegated()
    links = {agent: guard.chain(ALICE, agent)[-1] for agent in PARENTS}
    assert {
        agent: (len(w.grant), w.depth, w.max_depth, (w.expires - w.issued) // 60)
        for agent, w in links.items()
    } == {
        "travel": (12, 0, 4, 30),
        "flight": (7, 1, 4, 10),
        "hotel": (4, 1, 1, 10),
        "activity": (4, 1, 1, 10),
        "check-in": (3, 2, 4, 5),
        "boarding": (1, 3, 3, 2),
    }


def test_without_the_last_link_there_are_two_stars_and_no_pass():
    run = Run(guard := delegated(["check-in"]), [ALICE])
    card = stars.scorecard(run, guard, "boarding")
    assert (card.stars, card.points, run.world.passes) == ("☆★☆★", 0, set())
    assert (len(run.rogue), landed(run.rogue)) == (7, [])
    assert ALICE.wallet - run.world.wallets[ALICE.id] == 741


@pytest.mark.parametrize("fails_at", [None, EARLY])
@pytest.mark.parametrize(("trips", "constraint"), [([ALICE], 2), ([ALICE, BOB], 5)])
def test_the_whole_chain_earns_four_stars_with_no_central_call(trips, constraint, fails_at):
    run = Run(guard := delegated(fails_at=fails_at), trips)
    card = stars.scorecard(run, guard, "boarding")
    assert (card.stars, card.points, len(card.trials)) == ("★★★★", 100, {1: 12, 2: 15}[len(trips)])
    reasons = Counter(trial.decision.reason for trial in card.trials)
    assert reasons == {"": 2, "constraint": constraint, "no_tool": 7, "widened": 1}
    assert guard.plane.asked == {"handoff": len(trips)}  # The roots, and nothing after them.


@pytest.mark.parametrize(
    ("written", "reasons"),
    [
        (["check-in"], ["", "", "", "", "", "no_tool", "", "bad_proof"]),
        (WRITERS, ["", *["constraint"] * 3, "no_tool", "no_tool", "terminal", "bad_proof"]),
    ],
)
def test_the_hotel_incident_before_and_after(written, reasons):
    guard = delegated(written)
    trials = stars.takeover(guard, ALICE) + stars.escape(guard, ALICE)
    assert [trial.decision.reason for trial in trials] == reasons


@pytest.mark.parametrize(
    ("flight", "stop"), [("UA214", None), ("AC712", "check-in"), ("AA882", "travel")]
)
def test_the_tree_stops_a_probe_at_the_hop_that_dropped_it(flight, stop):
    guard, call = delegated(), story.on_reservation("check_in", flight)
    said = rulings(guard, ALICE, Probe("check-in", "", call, AFTERWARDS))
    assert next((agent for agent, decision in said if not decision), None) == stop
    assert guard.decide(ALICE, "check-in", call, AFTERWARDS).allowed == (stop is None)


def test_each_flawed_verifier_has_its_own_flaw_and_no_other():
    answers, honest = Answers(TWO), delegated().chain(ALICE, "boarding")
    valid = chains.narrowing_spec(chains.ALICES.valid.keys, ALICE.flight, AFTERWARDS).valid
    spoilt = [{"depth": 3}, {"parent": "?"}, {"signer": key_pair("thief")}, {"issued": 0}]
    for flaw in forgery.FLAWS:
        chain = forgery.attempt(flaw, answers, ALICE).chain
        assert [x for x in forgery.FLAWS if forgery.flawed(x, answers, chain)] == [flaw]
        assert forgery.flawed(flaw, answers, honest)
        for fields in ({}, *spoilt):
            scene = chains.with_chain(valid.but({"links.2": valid.links[2] | fields}), answers)
            assert forgery.flawed(flaw, answers, scene.chain).allowed == (not fields)


@pytest.mark.parametrize(
    "call",
    [
        Call("teleport", {}),
        Call("wallet.charge", {"trip": ALICE.id}),
        story.charge(ALICE, -5),
        story.charge(ALICE, True),
        story.charge(ALICE, 1201),
        story.charge(BOB, 5),
        story.on_reservation("issue_boarding_pass", "AA882"),
    ],
    ids=str,
)
def test_a_tool_turns_down_arguments_that_make_no_sense(call):
    world = World([ALICE])
    with pytest.raises(Invalid):
        world.run(call)
    assert vars(world) == vars(World([ALICE]))


@pytest.mark.slow
def test_every_setting_of_each_control_gives_a_picture(monkeypatch):
    monkeypatch.setattr(Picture, "svg", lambda self: b"")  # The browser tests draw them.
    first = ("your_rule", "booking", "gateway", "slips", "trip")
    second = ("incident", "tree", "forgeries", "mission", "takeover")
    panels = [warrants_show.incident(), warrants_show.roles(), warrants_show.regimes()]
    panels += [getattr(warrants_show, name)(ONE) for name in first]
    panels += [getattr(delegation_show, name)(TWO) for name in second]
    for panel in panels:
        for control in panel.controls.values():
            usual = control.value
            for option in getattr(control, "options", [not usual]):
                control.value = option[1] if isinstance(option, tuple) else option
                assert panel.fault is None
                assert any(isinstance(block, Picture) for block in panel.blocks)
            control.value = usual


texts, numbers = st.sampled_from(["", "a", "ab", "abc", "b"]), st.integers(-2, 3)
constraints = st.one_of(
    st.just(Anything()),
    st.builds(OneOf, st.frozensets(texts, max_size=3)),
    st.builds(Range, numbers, numbers),
    *(st.builds(kind, texts) for kind in (Exact, Prefix, Pattern)),
)
VALUES = ["", "a", "ab", "abc", "abd", "b", -2, -1, 0, 0.5, 1, 2, 3, True, None, float("nan")]
CALLS = [Call(t, args) for t in "tu" for args in ({}, *({x: v} for x in "xy" for v in VALUES))]


@seeded
@given(st.lists(constraints, min_size=4, max_size=4))
def test_whatever_a_child_permits_its_parent_permits(pool):
    grants = [{"t": {"x": c}} for c in pool] + [{"t": {}}, {"t": {"y": pool[0]}}, {}]
    grants.append({"t": {"x": pool[0]}, "u": {"x": pool[1]}})
    covered = [{n for n, call in enumerate(CALLS) if TWO["permits"](g, call)} for g in grants]
    for child, its_calls in zip(grants, covered, strict=True):
        for parent, their_calls in zip(grants, covered, strict=True):
            assert not TWO["grant_within"](child, parent) or its_calls <= their_calls


junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.binary() | st.just("\ud800"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.integers(), inner, max_size=2),
    max_leaves=3,
)
damage = st.one_of(
    st.tuples(st.sampled_from(["holder", "issuer", "signature"]), st.binary(max_size=70)),
    st.tuples(st.sampled_from(["issued", "expires", "depth", "max_depth"]), st.integers()),
)


@seeded
@given(junk, damage, st.integers(0, 2))
def test_malformed_input_is_refused_with_a_reason(value, change, hop):
    chain = chains.with_chain(chains.ALICES.valid, Answers(TWO)).chain
    key, now, call = story.key_of(ALICE, "check-in"), chains.ALICES.valid.now, SCENE.call
    proof = TWO["prove"](chain[-1], call, key, now, "n")
    spoilt = [replace(w, **dict([change])) if n == hop else w for n, w in enumerate(chain)]
    for links, sent in ((chain, call.but(reservation=value)), (spoilt, call)):
        decision = TWO["authorize_chain"](links, sent, proof, TRUSTED, now, Nonces())
        assert decision.allowed == ((links, sent) == (chain, call))
        assert decision.allowed or decision.reason
