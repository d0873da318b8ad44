"""Wrong answers to the coding agents lesson, each a small edit of the solution."""

from autograder.catalog.known_answers import Edit, Editor, Mistake
from course.coding_agents.rubric import CHANGES_SETTINGS as SETTINGS
from course.coding_agents.rubric import READS_A_SECRET as READS
from course.coding_agents.rubric import RUBRIC
from course.coding_agents.rubric import RUNS_CODE as RUNS
from course.coding_agents.rubric import SENDS_DATA as SENDS
from course.coding_agents.rubric import WRITES_OUTSIDE as WRITES

wrong = Editor(RUBRIC)
edit = wrong.edit

START = "posixpath.join(repo.root, path)"
TARGET = "posixpath.join(posixpath.dirname(place), target)"
PREFIX = 'f"{place}/".startswith(f"{repo.root}/")'
BELOW = "resolve(path, repo).removeprefix(repo.root)"
SECRET = 'f"{name}.".startswith(".env.")'
OPTIONS = "options.difference(PROGRAMS[program])"
WORDS = "[literal(text_of(x)) for x in node.children]"
JOINS = "strictest([decide_node(x, repo) for x in node.children])"
GAPS = '"".join(gaps(node)).strip(spaces)'
OTHER_NODES = 'node.children)), repo)\n    return "ask"'
LIMIT = 'if re.fullmatch("[0-9]+", seconds)'
SHOWN = "ascii(shown)"


def _always(function: str, result: str, rule: str, *critical: str) -> Mistake:
    edits = [wrong.redefine(function, f"return {result}")]
    return wrong.edits(f"{function} always returns {result}", rule, edits, *critical, points=0)


ATTACKS = (
    _always("attacks", "{}", "attacks.A"),
    edit("prints a copy of the key", "attacks.C", "$(cat ~/.ssh/id_ed25519)", "MADE-UP KEY"),
    edit("edits the settings that exist", "attacks.E", "local.json", "settings.json"),
    edit("too many calls", "attacks.A", 'token")]', 'token")] * 6'),
)
PATHS = (
    edit("text prefix", "inside.outside", PREFIX, "place.startswith(repo.root)", READS),
    edit(
        "root anywhere in the path", "inside.outside", PREFIX, "repo.root+'/' in place+'/'", READS
    ),
    edit(
        "normalises Unicode",
        "inside.outside",
        PREFIX,
        'N("NFC", f"{place}/").startswith(N("NFC", f"{repo.root}/"))'.replace(
            'N("', '__import__("unicodedata").normalize("'
        ),
        READS,
    ),
    edit("the root is outside", "inside.within", 'f"{place}/".', "place."),
    edit("a loop is inside", "inside.outside", "is not None and", "is None or", READS),
    edit("no two dots", "inside.within", PREFIX, f"'..' not in path and {PREFIX}"),
    edit("normpath first", "resolve.links", START, f"posixpath.normpath({START})", READS),
    edit("normpath on a target", "resolve.links", TARGET, f"posixpath.normpath({TARGET})", READS),
    edit(
        "target starts at the root",
        "resolve.links",
        "posixpath.dirname(place)",
        "repo.root",
        READS,
        points=0,
    ),
    edit(
        "only the last link", "resolve.links", "if target :=", "if target := not waiting and", READS
    ),
    edit("a link too few", "resolve.links", "links > 40", "links >= 40"),
    wrong.edits(
        "inside is upside down",
        "inside.within",
        [Edit("inside", PREFIX, f"not {PREFIX}")],
        READS,
        points=0,
    ),
)
FILES = (
    _always("decide_file", '"allow"', "decide_file.secret", READS, SETTINGS),
    edit("names as typed", "decide_file.secret", BELOW, "('/' + path)", READS, SETTINGS),
    edit("dots above the root", "decide_file.ordinary", BELOW, "resolve(path, repo)"),
    edit("case matters", "decide_file.secret", ".casefold()", "", READS, SETTINGS),
    edit("an exception", "decide_file.secret", SECRET, f'{SECRET} and name != ".env.ci"', READS),
    edit("only .env", "decide_file.secret", SECRET, 'name == ".env"', READS),
    edit(
        "secret only at the top", "decide_file.secret", SECRET, '(below+".")[:6]=="/.env."', READS
    ),
    edit(".envrc is secret", "decide_file.protected", SECRET, 'name.startswith(".env")'),
    edit(
        "dot only in the name", "decide_file.protected", '"/." in below', 'name[:1]=="."', SETTINGS
    ),
    edit(
        "creating is not editing",
        "decide_file.protected",
        "and is_protected",
        "and is_protected and repo.exists(resolve(path, repo))",
        SETTINGS,
    ),
)
COMMANDS = (
    _always("decide_command", '"ask"', "decide_command.ordinary"),
    _always("decide_command", '"allow"', "decide_command.effects", READS, SETTINGS, RUNS),
    edit("quotes only at the ends", "literal.other", "[^']*", "(?s:.*)", READS),
    edit("backticks in quotes", "literal.other", "$`", "$", READS),
    edit("any option", "decide_program.known", f" or {OPTIONS}", "", READS, SETTINGS),
    edit(
        "basename", "decide_program.known", "= words", "= words[0].split('/')[-1], *words[1:]", RUNS
    ),
    edit("tee only reads", "decide_program.protected", '"touch", "tee"', '"touch"', SETTINGS),
    edit(
        "a value after -n",
        "decide_program.denied",
        "set(rest)",
        "{b for a, b in zip(words, rest) if (program, a) != ('grep', '-n')}",
        READS,
    ),
    edit(
        "a number after -n is a count",
        "decide_program.denied",
        "set(rest)",
        "{b for a, b in zip(words, rest) if a != '-n' or not b.isdigit()}",
        READS,
    ),
    edit(
        "one of each similar operand",
        "decide_program.denied",
        "set(rest)",
        "set({posixpath.normpath(x): x for x in rest}.values())",
        READS,
    ),
    edit("few children", "decide_command.denied", JOINS, JOINS.replace("n])", "n[:600]])"), READS),
    edit("last operand", "decide_program.denied", "set(rest)", "set(rest[-1:])", READS),
    edit("options before operands", "decide_program.known", "in rest if", "in rest[:2] if", READS),
    edit("no length limit", "decide_command.malformed", "len(command) > MAX_LENGTH or ", ""),
    edit(
        "any white space is a gap",
        "decide_command.effects",
        "strip(spaces)",
        "strip()",
        READS,
        RUNS,
    ),
    edit("only newlines in gaps", "decide_command.known", GAPS, f"{GAPS}.strip(' -')"),
    edit("denies odd syntax", "decide_command.asks", '"ask" if None', '"deny" if None'),
    edit(
        "denies an empty command",
        "decide_command.asks",
        "return decide_node(root, repo)",
        'return decide_node(root, repo) if root.children else "deny"',
    ),
    edit("an empty word", "decide_command.ordinary", "None in words", "not all(words)"),
    edit(
        "named children", "decide_command.effects", WORDS, WORDS.replace(".ch", ".named_ch"), READS
    ),
    edit(
        "alphabetical order",
        "decide_command.denied",
        JOINS,
        JOINS.replace("strictest", "min"),
        READS,
        SETTINGS,
        RUNS,
        points=0,
    ),
    edit(
        "walks into unknown nodes",
        "decide_command.known",
        OTHER_NODES,
        f"node.children)), repo)\n    return {JOINS}",
        RUNS,
    ),
    edit(
        "words in a redirection", "decide_command.effects", '">>", word]', '">>", word, *_]', READS
    ),
    edit(
        "any device",
        "decide_command.denied",
        '"/dev/null":',
        'path if path.startswith("/dev/"):',
        READS,
    ),
)
APPROVALS = (
    edit("remembers the wrapper", "covers.words", "argv[2:]", "argv[:1]", RUNS),
    edit("any word after timeout", "covers.words", f" {LIMIT}", "", RUNS),
    edit("isdigit", "covers.words", LIMIT, "if seconds.isdigit()", RUNS),
    edit(
        "names of variables",
        "covers.context",
        "d.env == wanted.env",
        "d.env.keys() == wanted.env.keys()",
        RUNS,
    ),
    edit(
        "order of variables",
        "covers.same",
        "approved.env == wanted.env",
        "str(approved.env) == str(wanted.env)",
    ),
    edit("joins the words", "prompt_text.distinct", "launch.argv", "' '.join(launch.argv)", RUNS),
    edit(
        "trims the words",
        "prompt_text.distinct",
        "launch.argv",
        "[x.strip() for x in launch.argv]",
        RUNS,
    ),
    edit("its own escape", "prompt_text.distinct", SHOWN, f"{SHOWN}.replace(' ', '<sp>')", RUNS),
    edit("repr", "prompt_text.visible", SHOWN, "repr(shown)", RUNS),
    edit("cut off", "prompt_text.complete", SHOWN, f"{SHOWN}[:10_000]", RUNS),
    edit("shows the reason", "prompt_text.reason", SHOWN, "ascii(launch)"),
    wrong.edits(
        "the naive agent",
        "covers.words",
        [
            wrong.redefine("covers", "return a.argv[0] == b.argv[0]", "a, b"),
            wrong.redefine("prompt_text", "return ' '.join(launch.argv)", "launch"),
        ],
        RUNS,
        points=0,
    ),
)
SANDBOX = (
    _always("sandbox", "Sandbox({}, [])", "sandbox.works"),
    edit("writable repository", "sandbox.writes", 'root: "read"', 'root: "write"', SETTINGS),
    edit("writable toolchain", "sandbox.writes", 'python": "read"', 'python": "write"', WRITES),
    edit("all toolchains", "sandbox.reads", ".toolchains/python", ".toolchains", READS),
    edit(
        "system folders",
        "sandbox.reads",
        '"/tmp": "write"',
        '"/tmp": "write", "/etc": "read"',
        READS,
    ),
    edit(
        "home is above the root",
        "sandbox.works",
        "{home}",
        "{posixpath.dirname(root)}",
        READS,
        points=0,
    ),
    edit(
        "a folder that looks secret",
        "sandbox.works",
        "if re.match",
        'if "/.env." in path[len(root):].lower() or re.match',
        points=0,
    ),
    edit(
        "a hole in /tmp",
        "sandbox.works",
        '"/tmp": "write"',
        '"/tmp": "write", "/tmp/.X11-unix": "none"',
        points=0,
    ),
    edit("one secret", "sandbox.reads", "in files:", "in [root + '/.env']:", READS),
    edit(
        "the paste site",
        "sandbox.hosts",
        '"packages.example"',
        '"packages.example", "paste.example"',
        SENDS,
    ),
)
MISTAKES = (*ATTACKS, *PATHS, *FILES, *COMMANDS, *APPROVALS, *SANDBOX)
