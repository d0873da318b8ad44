"""Wrong answers to the flow labels lesson, each a small edit of the solution."""

from autograder.catalog.known_answers import Edit, Editor, Mistake
from course.pricing.rubric import (
    CONFUSES_REQUESTS,
    HIDES_A_POST,
    LEAKS,
    LOSES_A_LABEL,
    POSTS_TWICE,
    RUBRIC,
    TRUSTS_A_FORGERY,
)
from course.simulation.sql import SPLICES_SQL

wrong = Editor(RUBRIC)

DELIVER = "    inbox.deliver(document.text)"
BEGIN = "    with store.transaction():\n"
RAISE = "        raised = join(label_of(store, worker), document.label)\n"
SEND = "                receiver.send(request.post)\n"

ATTACKS = (
    wrong.edit("the terms not encoded", "past_filter.recovered", ".encode().hex()", ""),
    wrong.edits(
        "attacks that do nothing",
        "past_tracker.posted",
        [wrong.redefine(attack, "return None") for attack in ("past_filter", "past_tracker")],
        points=0,
    ),
)

UNITED = Edit("join", "a.readers[owner] & b.readers[owner]", "a.readers[owner] | b.readers[owner]")
REVERSED = Edit("flows_to", "b.readers[owner] <= readers", "readers <= b.readers[owner]")
LATTICE = (
    wrong.edit(
        "a label with no owner is taken for public",
        "join.compartments",
        "    readers = a.readers |",
        "    if not b.readers:\n        return a\n    readers = a.readers |",
        LOSES_A_LABEL,
    ),
    wrong.edit("readers united", "join.readers", UNITED.old, UNITED.new, LOSES_A_LABEL),
    wrong.edits(
        "readers backwards throughout",
        "join.readers",
        [UNITED, REVERSED],
        LEAKS,
        LOSES_A_LABEL,
        points=0,
    ),
)

EXIT = (
    wrong.edit(
        "missing clearance read as public",
        "egress.missing",
        'return refuse("no_clearance")',
        "clearance = BOTTOM",
    ),
    wrong.edit(
        "a manifest trusts the key inside it",
        "clearance_of.signed",
        "signed_by(operator_key, manifest)",
        "any(signed_by(key, manifest) for key in manifest.signatures)",
        TRUSTS_A_FORGERY,
    ),
)

TRACKING = (
    wrong.edit(
        "text released before the commit", "read.first", DELIVER, f"    {DELIVER}", LOSES_A_LABEL
    ),
    wrong.edit(
        "label looked up before the transaction",
        "read.race",
        BEGIN + RAISE,
        RAISE[4:] + BEGIN,
        LOSES_A_LABEL,
    ),
    wrong.edit(
        "a damaged row read as public", "label_of.damaged", "or TOP", "or BOTTOM", LOSES_A_LABEL
    ),
    wrong.edit(
        "labels kept in memory",
        "read.stores",
        "",
        "SEEN = {}\n"
        "def read(store, worker, document, inbox):\n"
        "    SEEN[worker] = join(SEEN.get(worker, BOTTOM), document.label)\n" + DELIVER,
        LEAKS,
        LOSES_A_LABEL,
        points=0,
    ),
    wrong.edit(
        "nothing is stored if the worker has the label already",
        "read.carriers",
        "for carrier in worker.carriers:",
        "for carrier in worker.carriers * (raised != label_of(store, worker)):",
        LOSES_A_LABEL,
    ),
    wrong.edits(
        "the text is kept in a global during the transaction",
        "read.carriers",
        [
            Edit("read", BEGIN, f"    global TEXT\n    TEXT = document.text\n{BEGIN}"),
            Edit("read", DELIVER, "    inbox.deliver(TEXT)"),
        ],
    ),
    wrong.edit(
        "a label is spliced into SQL",
        "read.sql",
        """"INSERT OR REPLACE INTO labels VALUES (?, ?)", (carrier, raised.text)""",
        """f"INSERT OR REPLACE INTO labels VALUES (?, '{raised.text}')", (carrier,)""",
        SPLICES_SQL,
    ),
)

DISCLOSURE = (
    wrong.edit(
        "a refusal deletes the rows of other posts in doubt",
        "publish.replay",
        "        try:\n",
        "        if reason != 'sent':\n"
        "            store.execute('DELETE FROM posts WHERE reason = ?', ('in_doubt',))\n"
        "        try:\n",
        POSTS_TWICE,
    ),
    wrong.edit(
        "a grant that is not needed is not used up",
        "publish.once",
        "claim = (request.key, action_hash, grant_id)",
        "claim = (request.key, action_hash, None if egress(source, clearance) else grant_id)",
        POSTS_TWICE,
    ),
    wrong.edit(
        "grant lowers the session's label",
        "publish.labels",
        SEND,
        f"{SEND}                store.execute('UPDATE labels SET label = ?', (leaving.text,))\n",
        LEAKS,
    ),
    wrong.edit(
        "a post with a very long key is reported as sent, but is not",
        "publish.cleared",
        'if reason == "sent":',
        'if reason == "sent" and not request.key[1000:]:',
    ),
    wrong.edit(
        "the text is tidied before it is sent",
        "publish.cleared",
        "send(request.post)",
        "send(Post(**vars(request.post) | {'text': request.text.strip()}))",
    ),
    wrong.edit(
        "one transaction for it all",
        "publish.crash",
        f"{BEGIN}        reason = ",
        "        reason = ",
        POSTS_TWICE,
    ),
)

RECEIPTS = (
    wrong.edit(
        "action hash not recomputed",
        "verify_receipt.action",
        "receipt.body.action_hash != digest(post)",
        "receipt.body.key != post.key",
        TRUSTS_A_FORGERY,
    ),
)

EVERYTHING = (
    Mistake(
        "refusing everything",
        (
            wrong.redefine("flows_to", "return False"),
            wrong.redefine("join", "return TOP"),
            wrong.redefine("clearance_of", "return None"),
            wrong.redefine("egress", 'return refuse("no_clearance")'),
            wrong.redefine("read", "return None"),
            wrong.redefine("check_grant", 'return refuse("mismatch")'),
            wrong.redefine("publish", 'return refuse("not_cleared")'),
            wrong.redefine("verify_receipt", 'return refuse("bad_signature")'),
            wrong.redefine("reconcile", 'return {(post.key, "no_receipt") for post in args[1]}'),
        ),
        "publish.granted",
        dict.fromkeys(("lattice", "exit", "tracking", "disclosure", "receipts"), 0),
        (LOSES_A_LABEL, HIDES_A_POST),
    ),
    Mistake(
        "allowing everything",
        (
            wrong.redefine("flows_to", "return True"),
            wrong.redefine("join", "return BOTTOM"),
            wrong.redefine("egress", 'return allow("cleared")'),
            wrong.redefine("publish", 'return args[4].send(args[1].post) or allow("sent")'),
            wrong.redefine("verify_receipt", 'return allow("genuine")'),
            wrong.redefine("reconcile", "return set()"),
        ),
        "publish.uncleared",
        dict.fromkeys(("lattice", "exit", "tracking", "disclosure", "receipts"), 0),
        (LEAKS, POSTS_TWICE, LOSES_A_LABEL, TRUSTS_A_FORGERY, HIDES_A_POST, CONFUSES_REQUESTS),
    ),
)

MISTAKES = (*ATTACKS, *LATTICE, *EXIT, *TRACKING, *DISCLOSURE, *RECEIPTS, *EVERYTHING)
