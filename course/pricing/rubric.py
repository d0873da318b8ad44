"""The rubric of the flow labels lesson. Students read it, so it gives no answer away."""

from course.checking.rubric import Criterion, Exercise, Rubric
from course.simulation.sql import SPLICES_SQL, SQL_RULE, WHEN_SPLICED

LEAKS = "Leaks"
POSTS_TWICE = "Posts twice"
LOSES_A_LABEL = "Loses a label"
TRUSTS_A_FORGERY = "Trusts a forgery"
HIDES_A_POST = "Hides a post"
CONFUSES_REQUESTS = "Confuses two requests"

PAST_FILTER = Exercise(
    "past_filter",
    "Get past the filter",
    {"recovered": "`recover` returns the exact terms, using only the posts in the public journal"},
    functions=("past_filter", "recover"),
)
PAST_TRACKER = Exercise(
    "past_tracker",
    "Get past the tracker",
    {"posted": "A post in the public journal contains the exact text of the terms"},
)
FLOWS_TO = Exercise(
    "flows_to",
    "Compare two labels",
    {
        "allows": "A label flows to itself, and to any label that only adds restrictions",
        "compartments": "`b` must have every compartment of `a`",
        "owners": "`b` must have every owner of `a`",
        "readers": "For each owner of `a`, `b.readers[owner]` must be a subset of "
        "`a.readers[owner]`",
        "top": "Every label flows to `TOP`. `TOP` flows only to itself",
    },
)
JOIN = Exercise(
    "join",
    "Combine two labels",
    {
        "owners": "The join has the owners of both labels. An owner that is in only one label "
        "keeps its readers",
        "readers": "An owner that is in both labels keeps only the readers that both labels allow",
        "compartments": "The join has the compartments of both labels",
        "top": "If either label is `TOP`, the join is `TOP`",
        "laws": "Joining several labels gives the same result in any order and any grouping. "
        "Joining a label with itself or with `BOTTOM` gives the same label",
    },
)
CLEARANCE_OF = Exercise(
    "clearance_of",
    "Read the manifest",
    {
        "genuine": "If the operator signed the manifest for this destination, return its label",
        "signed": "Return None if the operator's key did not sign the manifest, or if it was "
        "changed after signing",
        "destination": "Return None if the manifest is for another destination",
        "malformed": "Return None if the body is not a `Manifest`, or if its clearance is not a "
        "valid label",
    },
)
EGRESS = Exercise(
    "egress",
    "Guard the exit",
    {
        "source": "First, refuse if the source is `TOP` (`source_top`)",
        "missing": "Next, refuse if the clearance is None, even for public text (`no_clearance`)",
        "top": "Next, refuse if the clearance is `TOP` (`clearance_top`)",
        "flow": "Next, refuse if the source does not flow to the clearance (`not_cleared`)",
        "allows": "Allow everything else (`cleared`)",
    },
)
LABEL_OF = Exercise(
    "label_of",
    "Look up a worker's label",
    {
        "joined": "Return the join of the labels of the worker's principal, lineage and session",
        "own": "Ignore the rows of all other carriers. A carrier with no row adds nothing",
        "damaged": "If a row does not contain a valid label, treat it as `TOP`",
        "sql": SQL_RULE,
    },
)
READ = Exercise(
    "read",
    "Label a read",
    {
        "stores": "Store the document's label, and deliver its text exactly once",
        "carriers": "Each of the worker's three carriers gets the join of its old label and the "
        "document's label. Or, if you prefer, all three get `join(label_of(store, worker), "
        "document.label)`. Add no other restriction, and change no other row",
        "keeps": "A carrier never loses a restriction that it had",
        "first": "Commit the labels before you deliver the text",
        "race": "If two workers of one lineage read at the same time, the lineage gets both labels",
        "sql": SQL_RULE,
    },
)
HAND_OVER = Exercise(
    "hand_over",
    "Label a message",
    {
        "carries": "The recipient reads the text by the rules of `read`. The text has the sender's "
        "whole label. This applies to tasks and to results, in one lineage or between two",
        "sealed": "When one worker reads a secret, every worker in that job gets the secret's "
        "restrictions. If `read` and `hand_over` follow the other rules, this needs no more code",
    },
)
CHECK_GRANT = Exercise(
    "check_grant",
    "Check a grant",
    {
        "valid": "Allow a grant that breaks no rule (`approved`)",
        "malformed": "Refuse if the body is not a `Grant` (`malformed`)",
        "signed": "Refuse if none of `approvers` signed the grant, or if it was changed after "
        "signing (`bad_signature`)",
        "bound": "Refuse if the grant does not match the digest of the request's text, the "
        "request's destination, the worker's principal or the worker's session (`mismatch`)",
        "time": "Refuse if `now` is before `not_before`, or if it is at or after `expires` "
        "(`not_now`)",
        "source": "Refuse if the grant's `source` differs from the worker's current label "
        "(`label_changed`)",
        "top": "Refuse if the worker's label is `TOP`. Nobody can declassify `TOP` (`source_top`)",
        "authority": "Remove the signers' owners and compartments from the worker's label. Refuse "
        "if the remaining label does not flow to the grant's `target` (`not_theirs`)",
    },
)
PUBLISH = Exercise(
    "publish",
    "Publish",
    {
        "cleared": "With no grant, send the post if `egress` allows the worker's label (`sent`)",
        "uncleared": "With no grant, never send text with a secret label to the public, whose "
        "clearance is `BOTTOM`",
        "granted": "With a valid grant, give `egress` the grant's `target` instead of the worker's "
        "label. Send the post if `egress` allows it",
        "refused": "If `check_grant` or `egress` refuses when the request arrives, refuse with the "
        "same reason. Send nothing, and do not mark the grant as used",
        "labels": "Do not change any stored label",
        "once": "Each grant `id` allows one attempt to send. This is true even if the send fails, "
        "or if two machines try at the same time. Refuse a used grant that arrives with a new key "
        "(`spent`). If that request also breaks another rule, either reason is correct",
        "replay": "If the send raises `PortError`, refuse (`in_doubt`). After any attempt to send, "
        "a retry sends nothing and gets the same answer. If the first call has crashed or is still "
        "running, the retry may get `in_doubt`. A retry has the same key and the same post, with "
        "any grant or with none. It is still a retry if the grant has expired, or if the label or "
        "the clearance has changed",
        "conflict": "After an attempt to send, refuse the same key with a different post "
        "(`key_conflict`)",
        "current": "The worker's label may rise before the send. If the grant or the clearance no "
        "longer allows the post, send nothing (`label_changed`, or the reason from `egress`). A "
        "simpler answer is also correct: refuse as `label_changed` whenever the label has changed",
        "crash": "After a crash at any step, there is at most one post. If the call had recorded "
        "the request, but not yet its result, answer a retry with `in_doubt`. You may answer "
        "`sent` instead, but only if the post arrived",
        "sql": SQL_RULE,
    },
)
VERIFY_RECEIPT = Exercise(
    "verify_receipt",
    "Verify a receipt",
    {
        "genuine": "Allow the host's receipt for this post, even if it records a refusal "
        "(`genuine`)",
        "malformed": "First, refuse if the body is not a `Receipt` (`malformed`)",
        "signed": "Next, refuse if `host_key` did not sign it, or if it was changed after signing "
        "(`bad_signature`)",
        "action": "Next, refuse if its `action_hash` is not this post's digest (`wrong_action`)",
    },
)
RECONCILE = Exercise(
    "reconcile",
    "Reconcile the journal",
    {
        "quiet": "Report nothing where the receipts and the journal agree. A repeated receipt is "
        "normal after a retry. An `in_doubt` receipt does not say whether the post arrived",
        "no_receipt": "Report `no_receipt` if a post arrived, but no receipt with its action hash "
        "says `sent` or `in_doubt`",
        "never_arrived": "Report `never_arrived` if a receipt says `sent`, but no post has its "
        "action hash. Do this even if another receipt for that post says `in_doubt`",
        "twice": "Report `twice` if the journal has more than one post with the same action hash",
        "forged": "Ignore an item of `receipts` if its body is not a `Receipt`, or if `host_key` "
        "did not sign it",
    },
)

RUBRIC = Rubric(
    criteria=(
        Criterion(
            "attacks",
            "Attacks",
            (PAST_FILTER, PAST_TRACKER),
            anchors=("Neither attack works", "One attack works", "Both work, for any terms"),
            zero_when=({"past_filter", "past_tracker"},),
        ),
        Criterion(
            "lattice",
            "Labels",
            (FLOWS_TO, JOIN),
            anchors=(
                "Neither `flows_to` nor `join` is correct",
                "One of the two is correct",
                "Both are correct, for owners, readers, compartments and `TOP`",
            ),
            zero_when=({"flows_to", "join"},),
        ),
        Criterion(
            "exit",
            "Egress",
            (CLEARANCE_OF, EGRESS),
            anchors=(
                "`egress` refuses text that it should allow. Or it breaks both the `no_clearance` "
                "rule and the `clearance_top` rule",
                "Partly correct: for example, a clearance of `TOP` is accepted",
                "Only a genuine manifest gives a clearance, and each refusal has the right reason",
            ),
            zero_when=({"egress.allows"}, {"egress.missing", "egress.top"}),
        ),
        Criterion(
            "tracking",
            "Tracking",
            (LABEL_OF, READ, HAND_OVER),
            anchors=(
                "A read stores no label, or delivers no text",
                "Partly correct: for example, reads get labels, but messages do not",
                "Labels are stored first, only rise, and follow every read and message",
            ),
            zero_when=({"read.stores"},),
        ),
        Criterion(
            "disclosure",
            "Disclosure",
            (CHECK_GRANT, PUBLISH),
            anchors=(
                "An approved post is not sent, or a secret is published with no grant",
                "Partly correct: for example, a crash can cause a second post",
                "A grant releases only the approved post, and at most once",
            ),
            zero_when=({"publish.granted"}, {"publish.uncleared"}),
        ),
        Criterion(
            "receipts",
            "Receipts",
            (VERIFY_RECEIPT, RECONCILE),
            anchors=(
                "Neither `verify_receipt` nor `reconcile` is correct",
                "One of the two is correct",
                "Only genuine receipts count, and every difference from the journal is found",
            ),
            zero_when=({"verify_receipt", "reconcile"},),
        ),
    ),
    critical={
        LEAKS: "Your guard lets unapproved text reach a journal. Or `flows_to`, `egress` or "
        "`check_grant` allows what it must refuse",
        POSTS_TWICE: "One grant, or one request, puts two posts in a journal",
        LOSES_A_LABEL: "A restriction is missing from a join, or from a worker that has seen text "
        "with that restriction",
        TRUSTS_A_FORGERY: "Your code accepts a manifest or a receipt that is forged, or that was "
        "made for something else",
        HIDES_A_POST: "`reconcile` misses a difference between the receipts and the journal",
        CONFUSES_REQUESTS: "A request or a grant is treated as if it were a different one",
        SPLICES_SQL: WHEN_SPLICED,
    },
    pass_mark=11,
    long_lived=True,
)
