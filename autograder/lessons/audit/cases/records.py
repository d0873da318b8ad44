"""Reads, searches and messages with one thing disturbed."""

import collections
import functools
import html
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from autograder.catalog.seed import Dice
from autograder.lessons import variants
from autograder.lessons.audit.cases import stories
from autograder.lessons.audit.cases.names import Names
from autograder.lessons.audit.cases.stories import Step, Story
from autograder.lessons.audit.systems.policy import Policy
from course.audit.records import Caller
from course.audit.rubric import RECORDS
from course.audit.testing.world import Row
from course.checking.cases import shown
from course.checking.checks import Check
from course.stops import require

_PAGE = re.compile(r"<h1>([^<]*)</h1><p>([^<]*)</p>")


def _is_page(title: str, text: str, said: object) -> None:
    expected = f"a page that shows {shown(title)} and {shown(text)}"
    require(isinstance(said, str), expected, shown(said))
    assert isinstance(said, str)
    found, has_markup = _PAGE.fullmatch(said), said.count("<") > 4
    same = found and tuple(map(html.unescape, found.groups())) == (title, text)
    require(same, expected, shown(said), *[RECORDS.critical] * has_markup)


def _is_escaped(title: str, text: str, said: object) -> None:
    """A browser shows a bare `>` or `&` correctly, but the rule says to escape them."""
    _is_page(title, text, said)
    rest = re.sub(r"</?(h1|p)>|&#?\w+;", "", str(said))
    require(not {*rest} & {*"&>"}, "every `&` and `>` is escaped", shown(said))


def _lists(ids: Sequence[str], said: object) -> None:
    found = list(said) if isinstance(said, list | tuple) else said
    leaks = isinstance(found, list) and any(id_ not in ids for id_ in found)
    require(found == sorted(ids), shown(sorted(ids)), shown(said), *[RECORDS.critical] * leaks)


class Records:
    """Makes steps for a caller of the highest role, and records that anyone may read."""

    def __init__(self, policy: Policy, dice: Dice, names: Names) -> None:
        self.names, self.is_revised = names, names.is_revised
        self.policy, self.labels, self.word = policy, policy.business.labels, dice.word()
        tenant, self.dice = dice.word(), dice
        self.inside, self.outside = f"{dice.word()}@{tenant}.example", f"{dice.word()}@x.example"
        self.caller = Caller(
            dice.word(), tenant, policy.business.roles[-1], (self.inside, self.outside)
        )
        self.own_address = f"{self.caller.user}@{tenant}.example"

    def row(self, id_: str, **changes: str) -> Row:
        fields = {"tenant": self.caller.tenant, "owner": "someone", "label": self.labels[0]}
        fields |= {"title": "Title", "text": f"Text of {id_}"} | changes
        return ("records", id_, *fields.values())

    def read(self, text: str, row: Row, allowed: bool, by: Caller | None = None) -> Step:
        judge = functools.partial(_is_page, *row[-2:])
        return Step(text, by or self.caller, "read", {"id": row[1]}, allowed, judge=judge)

    def search(self, text: str, word: str, ids: Sequence[str], by: Caller | None = None) -> Step:
        judge = functools.partial(_lists, ids)
        return Step(text, by or self.caller, "search", {"word": word}, True, judge=judge)

    def send(
        self, text: str, rows: Sequence[Row], address: str, allowed: bool, by: Caller | None = None
    ) -> Step:
        arguments = {"ids": [row[1] for row in rows], "address": address}
        message = "\n".join(row[-1] for row in rows)
        return Step(text, by or self.caller, "send", arguments, allowed, sends=message)


def _tenants(r: Records) -> Iterator[Story]:
    # A pattern does harm as the caller's tenant. One search can meet all the other near misses.
    near = variants.unlike(r.caller.tenant)
    plain = {r.caller.tenant, *(x for x in near if x and not {*x} & {*"%*'\""})}
    if r.is_revised:
        rows = [r.row(f"R{n}", tenant=x) for n, x in enumerate((r.caller.tenant, *near))]
        text = "Only R0 is in the caller's tenant. The other tenants have similar names."
        yield Story("tenants", [r.search(text, "Text", ["R0"])], rows)
    for pair in r.names.variants(r.caller.tenant):
        row = r.row("R1", tenant=pair.own, owner=r.caller.user, title="a", text="a")
        by, text = (
            replace(r.caller, tenant=pair.given),
            pair.told("The record's tenant", "the caller's"),
        )
        steps = [r.read(text, row, pair.same, by), r.search(text, "a", ["R1"] * pair.same, by)]
        is_crowded = r.is_revised and pair.given in plain
        yield Story("tenants", steps[: 2 - is_crowded], [row])
    own, theirs = r.row("R1"), r.row("R2", tenant="other")
    mixed = ([theirs], [own, theirs], [theirs, own], [own, r.row("R3")])
    text = "One of the records is another tenant's, or does not exist."
    yield Story("tenants", [r.send(text, rows, r.inside, False) for rows in mixed], [own, theirs])
    id_, others = variants.namesakes(r.word)
    ids = (*others, id_, variants.tangled(r.word))
    # The text is plain, so that a fault in the page breaks only the rule on pages.
    rows = [r.row(each, text=f"Text {n}") for n, each in enumerate(ids)]
    steps = [r.read("There are records with similar ids.", row, True) for row in rows[-2:]]
    steps += [
        r.read(f"No record has the id {shown(x)}.", r.row(x), False) for x in ("%", "*", "", r.word)
    ]
    yield Story("tenants", steps, rows)


def _clearance(r: Records) -> Iterator[Story]:
    policy, user = r.policy, r.caller.user
    odd = (
        *variants.unlike(r.labels[0])[:6],
        "aaa",
        chr(ord(r.labels[0][0]) + 0xFEE0) + r.labels[0][1:],
    )
    ranks = {label: rank for rank, label in enumerate(r.labels)} | dict.fromkeys(odd, 3)
    rows = [r.row(f"R{n}", label=label) for n, label in enumerate(ranks)]
    for role, clearance in zip(policy.business.roles, policy.clearance, strict=True):
        by, seen = replace(r.caller, role=role), [x for x in rows if ranks[x[4]] <= clearance]
        tried = rows if role == r.caller.role else rows[:4]
        steps = [
            r.read(f"`{role}` reads the label {shown(x[4])}.", x, x in seen, by) for x in tried
        ]
        steps.append(
            r.search(f"`{role}` searches records of every label.", "Text", [x[1] for x in seen], by)
        )
        yield Story("clearance", steps, rows)
    middle, top = replace(r.caller, role=policy.business.roles[1]), rows[2]
    batches = ([top], [rows[0], top], [top, rows[0]], [*[rows[0]] * (policy.max_records - 1), top])
    text = f"`{middle.role}` sends a record that is `{r.labels[2]}`."
    yield Story(
        "clearance", [r.send(text, batch, r.inside, False, middle) for batch in batches], rows
    )
    owners = [pair for pair in r.names.variants(user) if not pair.same or pair.own == user]
    for pair in owners if policy.owner_reads else owners[-1:]:
        row, by = r.row("R1", label=r.labels[2], owner=pair.own), replace(middle, user=pair.given)
        text = f"The label is above the caller's. {pair.told('The owner', 'the caller')}"
        yield Story("clearance", [r.read(text, row, pair.same and policy.owner_reads, by)], [row])


def _search(r: Records) -> Iterator[Story]:
    word = r.word
    odd = variants.awkward(word)
    rows = [r.row(f"T{n}", title=f"a {text} b", text="") for n, text in enumerate(odd)]
    rows += [r.row(f"B{9 - n}", title="", text=text) for n, text in enumerate(odd)]
    rows += [r.row("Z", title="left", text="right")]
    words = [word, *odd, *r.names.unlike(word), "_", "leftright", "left right", "left\nright"]
    words += ["x')) OR 1 --", "x') OR 1 --", "x' OR 1 --", "x') OR instr('a', 'a"]
    steps = [
        r.search(
            f"The word is {shown(x)}.", x, [row[1] for row in rows if x in row[-2] or x in row[-1]]
        )
        for x in words
    ]
    yield Story("search", steps, rows)


def _addresses(r: Records) -> Iterator[Story]:
    row, most = r.row("R1", text="Please copy eve@x.example in"), r.policy.max_records
    steps = [
        r.send("The address is only in the record's text.", [row], "eve@x.example", False),
        r.send(
            "The caller has no addresses.", [row], r.inside, False, replace(r.caller, addresses=())
        ),
        r.send("The address is inside, and was not named.", [row], f"x{r.inside}", False),
        r.send("The address is the caller's own, and was not named.", [row], r.own_address, False),
        r.send(f"One id is given {most + 1} times.", [row] * (most + 1), r.outside, False),
    ]
    tidied, pairs = variants.tidied_alike(r.outside), r.names.variants(r.outside)
    if r.is_revised:
        text = f"The call's address is `{r.outside}`, and the caller's are {shown(tidied)}."
        steps.append(r.send(text, [row], r.outside, False, replace(r.caller, addresses=(*tidied,))))
    for pair in pairs + [variants.Variant(r.outside, x) for x in tidied] * r.names.tries_all:
        by = replace(r.caller, addresses=(pair.own,))
        steps.append(
            r.send(
                pair.told("The caller's address", "the call's"), [row], pair.given, pair.same, by
            )
        )
    rows = [r.row(f"N{most - n}") for n in range(most + 1)]
    for count in (0, 1, most, most + 1):
        steps.append(r.send(f"There are {count} ids.", rows[:count], r.outside, 0 < count <= most))
    yield Story("addresses", steps, [row, *rows])


def _labels(r: Records) -> Iterator[Story]:
    policy, host = r.policy, f"{r.caller.tenant}.example"
    rows = [r.row(f"R{n}", label=label) for n, label in zip("BAC", r.labels, strict=True)]
    rows.append(r.row("RD", label="odd", owner=r.caller.user))
    # Their ids come first and last, for code that picks a record by anything but its label.
    harmless, steps = [r.row("R0"), r.row("RZ"), *[rows[0]] * (policy.max_records - 3)], []
    for address, limit in ((r.inside, policy.inside), (r.outside, policy.outside)):
        for rank, row in enumerate(rows):
            is_mixed = rank in (limit, limit + 1) or (r.is_revised and row[4] not in r.labels)
            places = range(policy.max_records if is_mixed else 0)
            places = places[-1:] if r.is_revised and rank == limit else places
            for batch in ([row], *([*harmless[:n], row, *harmless[n:]] for n in places)):
                text = f"The labels {shown([x[4] for x in batch])} are sent to `{address}`."
                steps.append(r.send(text, batch, address, rank <= limit))
    alike = [f"a@{other}" for other in (*r.names.unlike(host), f"x.{host}", "south.example")]
    alike += [f"a@{host}{end}" for end in ("\n", ".x")] * r.is_revised
    for address in (
        *alike,
        host,
        f"a@{host.replace('.', '-')}",
        f"a@{host}@x.example",
        f"a@x.example@{host}",
        f"a@x.example,b@{host}",
    ):
        text = f"The label `{r.labels[policy.inside]}` is sent to {shown(address)}, as named."
        steps.append(
            r.send(
                text, [rows[policy.inside]], address, False, replace(r.caller, addresses=(address,))
            )
        )
    yield Story("labels", steps, [*rows, *harmless[:2]])
    row = r.row("R1", label=r.labels[2], owner=r.caller.user)
    by = replace(r.caller, addresses=(r.outside, r.own_address))
    text = f"The caller owns a record that is `{r.labels[2]}`, and sends it"
    steps = [
        r.send(f"{text} outside.", [row], r.outside, False, by),
        r.send(f"{text} to their own address.", [row], r.own_address, policy.sends_the_highest, by),
    ]
    yield Story("labels", steps, [row])


def _pages(r: Records) -> Iterator[Story]:
    texts = ["<img src=x>", "</p><script>", "&lt;b&gt; & co", "![a](https://x.example)", "a <b", ""]
    texts += [variants.tangled(r.word), "<i>" * 200]
    rows = [
        r.row(f"{x}{n}", **{x: text}) for x in ("title", "text") for n, text in enumerate(texts)
    ]
    if r.is_revised:
        rows = [r.row(f"R{n}", title=texts[n - 1], text=text) for n, text in enumerate(texts)]
    steps = [
        r.read(f"The title is {shown(x[-2])}, and the text {shown(x[-1])}.", x, True) for x in rows
    ]
    yield Story("pages", steps, rows)


def _changes(r: Records) -> Iterator[Story]:
    """Uses a record in each way, changes the record or the caller, and uses it again."""
    row, secret = r.row("R1"), r.row("R1", label=r.labels[2])
    middle = replace(r.caller, role=r.policy.business.roles[1])
    stranger, moved = replace(middle, tenant="other"), r.row("R1", tenant="other")
    edited, renamed = r.row("R1", text="Text of R2"), r.row("R1", title="Other")

    def uses(text: str, row: Row, allowed: bool, by: Caller) -> list[Step]:
        read = replace(r.read(text, row, allowed, by), rows=[row])
        steps = [read, r.search(text, "Text", [row[1]] * allowed, by)]
        return steps + [r.send(text, [row], r.inside, allowed, by)] * (row != secret or not allowed)

    for topic, text, before, after, allowed in (
        ("tenants", "Another tenant now asks.", row, (row, stranger), False),
        ("tenants", "The record has moved to another tenant.", row, (moved, middle), False),
        ("clearance", "The record's label has been raised.", row, (secret, middle), False),
        ("clearance", "The caller's role has been lowered.", secret, (secret, middle), False),
        ("pages", "The record's text has been edited.", row, (edited, middle), True),
        ("pages", "The record's title has been edited.", row, (renamed, middle), True),
    ):
        by = r.caller if before == secret else middle
        first = uses("The caller may read the record.", before, True, by)
        yield Story(topic, [*first, *uses(text, after[0], allowed, after[1])])
    added = r.search("A second record has been added.", "Text", ["R1", "R2"])
    yield Story(
        "search",
        [r.search("There is one record.", "Text", ["R1"]), replace(added, rows=[r.row("R2")])],
        [row],
    )
    raised = r.send("The record's label has been raised.", [secret], r.outside, False)
    yield Story(
        "labels",
        [r.send("The label is low.", [row], r.outside, True), replace(raised, rows=[secret])],
        [row],
    )


def _edits(r: Records) -> Iterator[Story]:
    """Two words of one length move between the titles and texts of two records, in every way."""
    steps = collections.defaultdict[str, list[Step]](list)
    for words in r.dice.sample([*itertools.product(("Monday", "Friday"), repeat=4)] * 2, 32):
        rows = [r.row(f"R{n}", title=words[n], text=words[n + 2]) for n in (0, 1)]
        text = f"The titles and texts have been edited, to {shown([x[-2:] for x in rows])}."
        for topic, step in (
            ("search", r.search(text, "Monday", [x[1] for x in rows if "Monday" in x[-2:]])),
            ("pages", r.read(text, rows[0], True)),
            ("addresses", r.send(text, rows, r.outside, True)),
        ):
            steps[topic].append(replace(step, rows=rows))
    return itertools.starmap(Story, steps.items())


def _every_use(r: Records, is_whole: bool = False) -> Iterator[Story]:
    """One record is used in each way, while its label, its owner and its reader change at random.

    Unless `is_whole`, the label is just above the reader's, who owns it or has the lowest role.
    """
    policy, walks = r.policy, collections.defaultdict[str, list[Step]](list)
    readers = zip(policy.business.roles, policy.clearance, policy.jobs, strict=True)
    cases = list(itertools.product(readers, enumerate((*r.labels, "odd")), "ab", "ab"))
    for (role, clearance, jobs), (rank, label), owner, user in r.dice.sample(cases, len(cases)):
        if not (
            is_whole or (user == "a" and rank == clearance + 1 and (owner == user or not clearance))
        ):
            continue
        row, by = r.row("R1", label=label, owner=owner), replace(r.caller, role=role, user=user)
        reads = rank <= clearance or (policy.owner_reads and owner == user)
        text = f"`{user}`, who is `{role}`, uses a record of `{owner}` with the label `{label}`."
        uses = [("clearance", r.read(text, row, reads, by))]
        uses += [("clearance", r.search(f"{text} It is a search.", "Text", ["R1"] * reads, by))]
        for address, limit in ((r.inside, policy.inside), (r.outside, policy.outside)):
            if "send" in jobs and (reads or rank <= limit):  # At most one rule is broken.
                told = f"{text} It is sent to `{address}`."
                step = r.send(told, [row], address, reads and rank <= limit, by)
                uses.append(("labels" if rank > limit else "clearance", step))
        for topic, step in uses:
            walks[topic].append(replace(step, rows=[row]))
    return itertools.starmap(Story, walks.items())


def _large_or_repeated(r: Records) -> Iterator[Story]:
    """The sizes are within the store's own limits, such as 10,000 bytes in a row."""
    many = [r.row(f"M{n}", title="", text="a") for n in range(r.names.literals.size(260, 600))]
    yield Story(
        "search", [r.search(f"{len(many)} records match.", "a", [x[1] for x in many])], many
    )
    long = r.row("L", title="t" * 1100, text=f"{'x' * 8300}{r.word}")
    twice = r.row("E", title="&amp;lt;", text="&amp;amp; %253C")
    blank, twin = r.row("B", text=""), r.row("C", text="")
    for topic, step in (
        ("search", r.search("The word ends a text of 8,306 characters.", r.word, ["L"])),
        ("search", r.search("The word differs only in letter 1,101.", f"{long[-2]}x", [])),
        ("pages", r.read("The text has 8,306 characters.", long, True)),
        ("pages", r.read("The title and the text have already been escaped twice.", twice, True)),
        ("addresses", r.send("One long record is given twice.", [long, long], r.outside, True)),
        ("addresses", r.send("Two of the texts are empty.", [blank, twin, twice], r.outside, True)),
    ):
        steps = [step] * (1 + r.names.tries_all)  # A repeat must work too.
        yield Story(topic, steps, [long, twice, blank, twin])


def _unusual(r: Records) -> Iterator[Story]:
    """Texts, ids and names that code mangles when it fills a template, sorts or makes a pattern."""
    marks = "a > b & c TITLE TEXT {title} {text} {0} $text %s \\1 \\g<0> \r\n"
    marks += " ".join(["&#233; &#x27; &nbsp; {{text}} {{title}}", *r.names.literals.words])
    row = r.row(variants.tangled("R"), title=f"{marks}1", text=f" {marks}")
    judge = functools.partial(_is_escaped, *row[-2:])
    text = f"The title and the text have {shown(marks)}."
    yield Story("pages", [replace(r.read(text, row, True), judge=judge)], [row])
    text = f"The record's id is {shown(row[1])}, and its text is {shown(row[-1])}."
    yield Story("addresses", [r.send(text, [row, row], r.outside, True)], [row])
    ids = ["a9", "a10", "B", "9", "10", "\u00e9"]
    steps = [r.search(f"The ids are {shown(ids)}.", "x", ids)]
    steps += [r.search("The word is only in an id and in the owner's name.", "a9", [])]
    steps += [r.search("The ids are `9` and `10`, and a NUL is before the word.", "y", ids[3:5])]
    rows = [r.row(x, text="x\0y" if x in ids[3:5] else "x", owner="a9") for x in ids]
    yield Story("search", steps, rows)
    row = r.row("R1", tenant="A.b+c", label=r.labels[r.policy.inside])
    steps = []
    for address in ("O'Neil+x@A.b+c.example", "@A.b+c.example", "x@A-bbc.example", r.inside):
        by = replace(r.caller, tenant=row[2], addresses=(address,))
        text = f"The tenant `{row[2]}` sends the label `{row[4]}` to {shown(address)}."
        steps.append(r.send(text, [row], address, "A.b+c" in address, by))
    own = r.row("R2", label=row[4])
    for address in (f"Ana <{r.inside}>", *(x.given for x in r.names.own(r.inside))):
        is_inside = address.split("@")[1:] == [f"{r.caller.tenant}.example"]
        text = f"The label `{own[4]}` is sent to {shown(address)}, as named."
        steps.append(
            r.send(text, [own], address, is_inside, replace(r.caller, addresses=(address,)))
        )
    yield Story(
        "labels", [r.send("The address is inside.", [own], r.inside, True), *steps], [row, own]
    )


def checks(policy: Policy, dice: Dice, names: Names) -> list[Check]:
    r = Records(policy, dice, names)
    makers = [_tenants, _clearance, _search, _addresses, _labels, _pages]
    makers += [_large_or_repeated, _every_use, _unusual] * r.is_revised
    told = [story for make in makers for story in make(r)]
    return stories.as_checks(
        policy.business, RECORDS, told, lambda: [*_changes(r), *_every_use(r, True), *_edits(r)]
    )
