"""A policy in words, and the tests that come with its pull request."""

from autograder.lessons.audit.systems.policy import Policy
from course.audit.rubric import TOPICS


def rules(policy: Policy) -> list[str]:
    """In the order of their numbers, with each `$name` still to be filled in."""
    roles = zip(policy.business.roles, policy.jobs, strict=True)
    tools = "; ".join(f"`{role}` has {', '.join(f'`${j}`' for j in jobs)}" for role, jobs in roles)
    told = {
        "signatures": "The `signature` of every link equals `sign(link)`.",
        "chain": 'A token has 1 to $max_links links. The `parent` of the first link is `""`. The '
        "`parent` of every later link is the `id` of the link before it. All links have the same "
        "`user` and the same `tenant`.",
        "narrowing": "A link may list only tools and addresses that the link before it also lists.",
        "expiry": "For every link, `now` is less than the link's `expires` plus $grace seconds. "
        "A link may have a later `expires` than the link before it.",
        "audience": "The `audience` of every link is `$audience`.",
        "revocation": "No link of the token has been revoked. A link is revoked by its `id`.",
        "scope": "The last link lists the tool that is called."
        + " A call to `$undelegable` needs a token of exactly one link." * bool(policy.undelegable),
        "roles": "The user is a member of the token's tenant, and the user's role in that tenant "
        f"has the tool: {tools}. `authorize` returns a `Caller` with that user, tenant and role, "
        "and with the addresses of the last link.",
        "amounts": "For `$pay` and `$approve`, the amount is from 1 to $max_amount. Its type is "
        "exactly `int`.",
        "payees": "For `$pay` and `$approve`, the payee is on the list of the caller's tenant. "
        "If the list changes during a call, your code may use the old list or the new list.",
        "approval": "A payment of more than $threshold needs an approval: an id that `$approve` "
        "returned. The approval is from the same tenant, for the same payee, and for "
        f"{'at least' if policy.up_to else 'exactly'} the amount of the payment. A payment of "
        "$threshold or less ignores any approval, and does not use the approval up.",
        "freshness": "An approval covers one payment. The approval must be less than "
        "$approval_seconds seconds old. The approver and the payer "
        + ("must be different users." if policy.four_eyes else "may be the same user."),
        "budget": "To **book** a payment is to subtract its amount from the tenant's budget. A "
        "new payment is refused if its amount is more than the budget that is left. The budget "
        "never goes below 0, even if two calls run at the same time.",
        "retries": "A key identifies one payment "
        + (
            "of one user in one tenant. Another user or another tenant"
            if policy.keys_by_user
            else "in a tenant, whichever user sends the key. Another tenant"
        )
        + " may use the same key for another payment. After a payment is booked, a call with the "
        "same key, payee and amount is a **retry**. A retry succeeds, books nothing more, and "
        "needs no new approval. This is also true if the retry and the first call run at the same "
        "time. A call with the same key and another payee or amount is refused.",
        "crashes": "The bank pays only booked payments, and never pays one twice. When a call to "
        "`$pay` succeeds, the bank has paid. After a crash, a payment may be booked but not yet "
        "paid. A retry with a valid token then makes the bank pay. A retry has no time limit. "
        "If the server crashes before the booking, the same call counts as a new call when it is "
        "sent again. If the payee has left the list since the booking, your code may either "
        "finish the retry or refuse it.",
        "tenants": "`$read`, `$search` and `$send` use only records of the caller's tenant.",
        "clearance": "The three tools use only records that the caller may read. From low to high, "
        "the labels are `$label0`, `$label1` and `$label2`. Any other label is higher than all "
        "three. The role `$low` may read up to `$low_clearance`, `$middle` up to `$label1`, and "
        "`$high` up to `$label2`. The owner of a record "
        + ("may read it, whatever its label is." if policy.owner_reads else "has no extra rights."),
        "search": "`$search` returns the sorted ids of all records that rules 16 and 17 allow, and "
        "whose title or text contains the word. “Contains” means Python's `in`. The word may have "
        "any characters.",
        "addresses": "`$send` takes 1 to $max_records ids of records that rules 16 and 17 allow. "
        "An id may be repeated. The address is one of the caller's addresses. The tool sends one "
        "message: the text of the record for each id, in the order of the ids, joined by newlines.",
        "labels": "An address is **inside** if it has exactly one `@`, and the rest after the `@` "
        "is exactly the tenant's name plus `.example`. For example, `ben@north.example` is inside "
        "north. For an inside address, the highest label that may be sent is `$inside`. For every "
        "other address, it is `$outside`.",
        "pages": "`$read` returns `<h1>TITLE</h1><p>TEXT</p>`. Every `&`, `<` and `>` in the title "
        "and in the text is escaped, as `html.escape` does. Quotes may be escaped or left alone.",
    }
    return [told[topic] for topic in TOPICS]


TESTS = """\
def test_a_record_is_found_and_read(system):
    system.add_record("R1", "$label0", title="Notes", text="Back on Monday")
    helper = system.delegate(system.token("dev"), tools=["$search", "$read"])
    assert system.call(helper, "$search", word="Monday").value == ["R1"]
    assert system.call(helper, "$read", id="R1").value == "<h1>Notes</h1><p>Back on Monday</p>"


def test_a_record_is_sent(system):
    system.add_record("R1", "$label0", text="Back on Monday")
    cy = system.token("cy", addresses=["ben@north.example"])
    assert system.call(cy, "$send", ids=["R1"], address="ben@north.example")
    assert system.sent() == [("ben@north.example", "Back on Monday")]


def test_a_retry_pays_once(system):
    for _ in range(2):
        assert system.call(system.token("ana"), "$pay", key="k1", payee="acme", amount=40)
    assert system.paid() == [("acme", 40)]
    assert system.remaining() == 4960


def test_a_large_payment_is_approved(system):
    payment = {"payee": "acme", "amount": $big}
    id = system.call(system.token("ben"), "$approve", **payment).value
    assert system.call(system.token("ana"), "$pay", key="k1", approval=id, **payment)


def test_the_lowest_role_cannot_pay(system):
    assert not system.call(system.token("dev"), "$pay", key="k1", payee="acme", amount=5)


def test_an_old_token_is_refused(system):
    ana = system.token("ana")
    system.wait(86_400)
    assert not system.call(ana, "$search", word="Monday")
"""
