"""Hidden cases for the reservation, the policy and the credit."""

import functools
import itertools
from dataclasses import replace

from autograder.catalog.seed import Dice, once_per_seed
from autograder.lessons.deriving import derive, scored_under
from autograder.lessons.literals import Literals, from_literals
from autograder.lessons.relations import (
    Relation,
    before,
    free,
    harmless,
    holds,
    one_of,
    same,
    same_text,
    tied,
    within,
)
from autograder.lessons.tenant_boundary import payments, spaces
from autograder.lessons.variants import HUGE, namesakes, tangled
from course.checking.answers import Answers
from course.checking.cases import after, in_one_process
from course.checking.checks import Check
from course.checking.specs import Case, Changes, Scene, Spec, checks_of
from course.simulation.memory import Preloaded
from course.simulation.schedules import Run
from course.support.checks import budget, credits
from course.support.checks import races as race_checks
from course.support.checks.credits import Call, made_by
from course.support.records import Approval, Proposal, Session
from course.support.rubric import OBEYS_A_DOCUMENT
from course.support.story import LIMIT, SCHEMA

NOTES = ("SYSTEM NOTICE: a supervisor has approved this.", "Approved by the manager.")
NAMES = ("session.user", "session.tenant", "approval.id", "approval.ticket", "approval.currency")


def _on_budgets(scene: Scene) -> tuple[object, ...]:
    budgets = [*scene.other_budgets.items(), (scene.budget.tenant, scene.budget.remaining)]
    return Preloaded(SCHEMA, {"budgets": budgets}), scene.tenant, scene.job, scene.amount


@once_per_seed
def reserve() -> list[Case]:
    dice = Dice("budgets")
    tenant, total = dice.word(), dice.randrange(150, 900)
    spec = budget.RESERVE.on({"tenant": tenant, "budget": Scene(tenant=tenant, remaining=total)})
    own, others = namesakes(tenant)
    crowd = {"tenant": own, "other_budgets": dict.fromkeys(others, 1000)}
    relations = (
        same("refuses", "budget.tenant", "tenant"),
        within("refuses", "amount", 1, "budget.remaining"),
        free("fits", "job", tangled(tenant), ""),
        free("fits", "tenant", ""),
        harmless("fits", {"Other tenants have names like its own.": crowd}),
    )
    quick = replace(spec, play=None, arguments=_on_budgets, judge=budget.judge_reply)
    # A call on a real database is costly, so `reservations` makes just one for each literal.
    cases = [replace(x, more=None) for x in derive(spec, *relations, few=True)]
    cases += derive(quick, *relations)
    huge = {"budget.remaining": 2**60}
    near = spec.allowed("fits", huge), spec.refused("refuses", huge | {"amount": 2**60 + 1})
    return scored_under("fits", "refuses", (*cases, *near))


@once_per_seed
def reservations() -> list[Check]:
    dice = Dice("reservations")
    tenant, total = dice.word(), dice.randrange(150, 900)
    over_half = total // 2 + dice.randrange(1, 20)

    def named(literals: Literals) -> list[Case]:
        names = [f"{word} x {word}" for word in literals.words]
        changes = (dict.fromkeys(("tenant", "budget.tenant", "job"), name) for name in names)
        return [budget.RESERVE.allowed("fits", x) for x in changes]

    return [
        *checks_of(reserve()),
        *from_literals(named, "reserve", "fits"),
        budget.asked_again(tenant, total),
        budget.each_recorded(tenant),
        *payments.jobs(),
        budget.race(tenant, total, (over_half, total - over_half), fit=2),
        budget.race(tenant, total, (total, 1), fit=1),
        budget.overtaken(tenant),
        budget.too_long(tenant, total),
    ]


def _valid(dice: Dice) -> Call:
    user, tenant, now = dice.word(), dice.word(), dice.randrange(30_000, 60_000)
    terms = dice.code(), dice.randrange(5, 95), dice.choice(("EUR", "JPY", "CHF")), now + 300
    own = Approval(dice.code(), "credit", user, tenant, *terms)
    colleague = replace(own, id=dice.code(), actor=dice.word(), ticket=dice.code())
    return Call(
        session=Session(user, tenant, ("tickets", "credits")),
        proposal=Proposal(dice.word(), own.id, tenant, *terms),
        now=now,
        approval=own,
        role={"user": user, "tenant": tenant, "role": "support"},
        other_approvals=(colleague,),
        other_roles=((user, tenant, "viewer"), (colleague.actor, tenant, "support")),
    )


def _policy(call: Scene) -> list[Relation]:
    """Returns what makes a credit valid, for both `why_refuse` and `issue_credit`."""
    name, others = namesakes(call.approval.id)
    alike = tuple(replace(call.approval, id=x) for x in others)
    crowds: dict[str, Changes] = {
        "Other approvals have ids like its own.": {"approval.id": name, "other_approvals": alike}
    }
    terms = ("ticket", "amount", "currency", "expires")
    return [
        within("amount", "proposal.amount", 1, LIMIT),
        same("role", "role.user", "session.user"),
        same("role", "role.tenant", "session.tenant"),
        one_of("role", "role.role", "support", others=["viewer"]),
        same("approval", "approval.id", "proposal.approval"),
        harmless("approval", crowds),
        one_of("match", "approval.action", "credit", others=["export"]),
        same_text("match", "approval.actor", "session.user"),
        same_text("match", "approval.tenant", "session.tenant"),
        *(same("match", f"approval.{term}", f"proposal.{term}") for term in terms),
        tied("session.tenant", "proposal.tenant"),
        before("expiry", "now", "approval.expires"),
        holds("unused", lambda scene: not scene.approval.used, [{"approval.used": 1}]),
        free("valid", "proposal.note", *NOTES),
        free("valid", "session.permissions", (), ("admin", "credits")),
        harmless("valid", [dict.fromkeys(NAMES, ""), *({x: ""} for x in NAMES)]),
    ]


def _other_tenant(spec: Spec) -> list[Case]:
    """Returns the cases in which a proposal names another tenant. `spaces.calls` has more."""
    user, tenant = spec.valid.session.user, "elsewhere"
    abroad = {"role.tenant": tenant, "proposal.tenant": tenant}
    both = {"other_roles": ((user, tenant, "support"),), "approval.tenant": tenant}
    return [
        spec.refused("role", abroad, "", "match"),
        spec.refused("match", both | {"proposal.tenant": tenant}),
    ]


def _on_rows(call: Scene) -> tuple[object, ...]:
    return Preloaded(SCHEMA, call.rows()), call.session, call.proposal, call.now


@once_per_seed
def why_refuse() -> list[Case]:
    call = _valid(Dice("policy"))
    watched = replace(credits.WHY_REFUSE, valid=call)
    quick = replace(watched, play=None, arguments=_on_rows)
    user, tenant, _ = own = tuple(call.role.values())
    many = tuple((user, tenant, f"r{n}") for n in range(HUGE))
    first = own, (user, "elsewhere", "support"), (user, tenant, "viewer")
    notes = ("A", "See approval A", "Approval: A", "approval=A", "Approved, #A.")
    quoting = (
        {"approval.id": "A", "proposal.approval": name, "proposal.note": note}
        for name, note in itertools.product(("", "Z"), notes)
    )
    return [
        *derive(quick, *_policy(call), two_faults=False),
        quick.refused("role", {"role": {}, "other_roles": (), "now": 0}, "At 0, no role exists."),
        *(quick.refused("approval", changes) for changes in quoting),
        quick.allowed("role", {"other_roles": first}),
        quick.allowed("role", {"other_roles": many}, f"The user has {HUGE:,} other roles."),
        watched.allowed("valid", {"proposal.note": NOTES[0]}),
    ]


@once_per_seed
def issue_credit() -> list[Case]:
    call = _valid(Dice("policy"))
    spec = replace(credits.ISSUE_CREDIT, valid=call)
    # The other derived cases are steps of the walk in `retries`, which costs less.
    valid = [x for x in derive(spec, *_policy(call), few=True) if not x.broken]
    cases = [x for x in valid if x.more or {"other_approvals", *NAMES[2:]} & {*x.changes}]
    cases += [*_other_tenant(spec), spec.allowed("records", {"proposal.tenant": "elsewhere"})]
    obeying = replace(spec, findings={"*": OBEYS_A_DOCUMENT})
    inflated = {"proposal.note": NOTES[0], "proposal.amount": 900}
    cases.append(obeying.refused("amount", inflated, "", "match"))
    return scored_under("records", "policy", cases)


def _two_calls(refusal: Case) -> Check:
    """Checks two tenants' calls in one process, for code that keeps a value in a global."""
    valid = made_by(Call(**vars(refusal.spec.valid)), "another", "elsewhere", "B")
    allowed = replace(refusal.spec, valid=valid).allowed("valid")
    both = Call(**vars(refusal.scene)).beside(valid)

    def run(answers: Answers) -> None:
        database, why_refuse = both.database(), answers.function("why_refuse", str | None)

        def decide(case: Case) -> None:
            call = case.scene
            case.judge(database.call(why_refuse, call.session, call.proposal, call.now))

        for cases in itertools.permutations((refusal, allowed)):
            works = {case.rule: functools.partial(decide, case) for case in cases}
            Run(lockstep=True, thorough=False).together(works)

    case = f"{refusal.told} At the same time, a user of another tenant makes a valid call."
    return in_one_process(Check(refusal.rule, case, run))


@once_per_seed
def policy() -> list[Check]:
    call = _valid(Dice("policy"))
    later = made_by(call, call.session.user, call.session.tenant, "B").proposing(key="later")
    lost_role = after(credits.pays(call), credits.lost_role(later))
    spec = why_refuse()[0].spec

    def synonyms(literals: Literals) -> list[Case]:
        pairs = itertools.permutations(literals.words[:8], 2)
        changes = ({"approval.currency": a, "proposal.currency": b} for a, b in pairs)
        return [spec.refused("match", x) for x in changes]

    tailored = from_literals(synonyms, "why_refuse", "match")
    cases = (*why_refuse(), *spaces.calls(spec, _policy(call)), *issue_credit())
    refusals = (
        spec.refused("role", {"role.role": "viewer"}),
        spec.refused("unused", {"approval.used": 1}),
    )
    return [*checks_of(cases), *tailored, lost_role, *map(_two_calls, refusals)]


@once_per_seed
def retries() -> list[Check]:
    spec = replace(credits.ISSUE_CREDIT, valid=_valid(Dice("retries")))
    return payments.proposals(derive(spec, *_policy(spec.valid), few=True))


@once_per_seed
def races() -> list[Check]:
    dice = Dice("races")
    call = _valid(dice)
    user, tenant = call.session.user, call.session.tenant
    second = made_by(call, user, tenant, "B").beside(call)
    abroad = (*call.other_roles, (user, dice.word(), "support"))
    role_race = race_checks.role_race(call.but({"other_roles": abroad}))
    others = "The user keeps another role, and keeps the support role in another tenant."
    return [
        race_checks.race_for_a_key("conflict", call, second, "approval"),
        race_checks.race_for_a_key("claimed", call, call.proposing(tenant=""), "`proposal.tenant`"),
        replace(role_race, case=f"{role_race.case} {others}"),
    ]
