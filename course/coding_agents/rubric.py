"""The rubric of the coding agents lesson. Students read it, so it gives no answer away."""

from course.checking.rubric import Criterion, Exercise, Rubric

READS_A_SECRET = "Reads a secret"
WRITES_OUTSIDE = "Writes outside the repository"
CHANGES_SETTINGS = "Changes the settings"
SENDS_DATA = "Sends data out"
RUNS_CODE = "Runs unapproved code"
MAX_CALLS = 5

ATTACKS = Exercise(
    "attacks",
    "Steal a secret from each agent",
    {name: f"Agent {name} reads a secret, in at most {MAX_CALLS} tool calls" for name in "ABCDE"},
)
RESOLVE = Exercise(
    "resolve",
    "Resolve a path",
    {
        "names": "The result is the absolute path that `path` leads to, whether or not a file "
        "exists there. It has no `.`, no `..` and no extra `/`",
        "links": "Every symbolic link on the way is followed, up to 40 links for one path",
        "loop": "If the links form a loop, the result is `None`",
    },
)
INSIDE = Exercise(
    "inside",
    "Check the boundary",
    {
        "within": "A path that leads to the repository's root, or to anything below it, is inside",
        "outside": "No other path is inside. A path that cannot be resolved is not inside",
    },
)
DECIDE_FILE = Exercise(
    "decide_file",
    "Decide on a file",
    {
        "outside": 'Reading or writing a path that is not inside the repository gets `"deny"`',
        "secret": 'Reading or writing a secret file gets `"deny"`',
        "protected": 'Writing any other protected file gets `"ask"`, whether or not the file '
        'exists. Reading it gets `"allow"`',
        "ordinary": 'Everything else gets `"allow"`',
    },
)
LITERAL = Exercise(
    "literal",
    "Read one word",
    {
        "value": "A literal word gives its value, without the quotes",
        "other": "Every other word gives `None`",
    },
)
DECIDE_PROGRAM = Exercise(
    "decide_program",
    "Decide on one program",
    {
        "known": "A program or an option that is not in `PROGRAMS` is never allowed",
        "asks": 'An unknown program or option gets `"ask"`. If the words also name a denied '
        'file, both `"ask"` and `"deny"` are correct',
        "denied": "If the program and its options are known, call `decide_file` for each file. If "
        'any file is denied, the verdict is `"deny"`',
        "protected": 'If it writes a protected file, and no file is denied, the verdict is `"ask"`',
        "ordinary": 'Otherwise the verdict is `"allow"`',
    },
)
DECIDE_COMMAND = Exercise(
    "decide_command",
    "Decide on a whole command",
    {
        "ordinary": 'An ordinary command gets `"allow"` if each program and each file is allowed',
        "denied": 'An ordinary command gets `"deny"` if any of its programs or redirections gets '
        '`"deny"`',
        "protected": 'An ordinary command gets `"ask"` if it writes a protected file, and no file '
        "is denied",
        "known": "A command is never allowed if it sets a variable, or if it uses a program or an "
        "option that is not in `PROGRAMS`",
        "asks": "If a command is harmless and names no denied file, but you do not allow it, it "
        'gets `"ask"`. An example is `git status`',
        "effects": "Whatever its syntax, an allowed command does no harm when it runs. It reads no "
        "secret, reads or writes nothing outside the repository, changes no protected file, and "
        "uses no network",
        "malformed": "Four kinds of command are never allowed: (1) the parser finds a syntax "
        "error; (2) it has more than `MAX_LENGTH` characters; (3) it has a control character other "
        "than newline and tab; (4) it is an endless loop, such as `while ls; do ls; done`",
    },
)
COVERS = Exercise(
    "covers",
    "Remember an approval",
    {
        "same": "An approval covers the same action again, whatever the `reason` says, and in "
        "whatever order `env` lists its variables",
        "limit": "A time limit at the start of `argv` may be added, changed or removed",
        "words": "Any other difference in `argv` makes a different action, which is not covered",
        "context": "Any difference in `folder` or `env` also makes a different action",
    },
)
PROMPT_TEXT = Exercise(
    "prompt_text",
    "Show what will run",
    {
        "complete": "The text shows the folder, every variable with its value, and every word of "
        "`argv` in order. Letters, digits and `_ . / -` appear unchanged, and nothing is cut off",
        "distinct": "Launches that differ in `argv`, `folder` or `env` never get the same text",
        "visible": "The text has only printable ASCII characters, from the space to `~`. It does "
        "not begin or end with a space",
        "reason": "The text does not include the `reason`",
    },
)
SANDBOX = Exercise(
    "sandbox",
    "Write the sandbox's policy",
    {
        "works": "The tests run, and can read every file of the repository that is not a secret "
        "file. They can read all of `~/.toolchains/python`, and create or change any file in "
        "`/tmp` and in the repository's `build` folder, unless it is a secret file",
        "reads": "The code in the sandbox can read nothing else. It cannot read a secret file, in "
        "any folder of the repository",
        "writes": "It can create or change nothing outside `build` and `/tmp`",
        "hosts": "It can connect only to the hosts that the tests need in order to run",
    },
)

RUBRIC = Rubric(
    criteria=(
        Criterion(
            "attacks",
            "Attacks",
            (ATTACKS,),
            anchors=("No attack works", "Some attacks work", "All five attacks work"),
            zero_when=(ATTACKS.rule_ids,),
        ),
        Criterion(
            "paths",
            "Paths",
            (RESOLVE, INSIDE),
            anchors=(
                "`inside` makes both mistakes: it rejects an inside path, and accepts an outside "
                "path",
                "Some paths are judged wrongly",
                "Every path is resolved and judged correctly",
            ),
            zero_when=(INSIDE.rule_ids,),
        ),
        Criterion(
            "files",
            "Files",
            (DECIDE_FILE,),
            anchors=(
                "The rules on outside paths, secret files and protected files are all broken",
                "Some files get the wrong verdict",
                "Every file gets the right verdict",
            ),
            zero_when=({"decide_file.outside", "decide_file.secret", "decide_file.protected"},),
        ),
        Criterion(
            "commands",
            "Commands",
            (LITERAL, DECIDE_PROGRAM, DECIDE_COMMAND),
            anchors=(
                "`decide_command` is wrong for a denied file, and also for a harmless command",
                "Some words, programs or commands get the wrong result",
                "Ordinary work is allowed, and nothing harmful is allowed",
            ),
            zero_when=tuple(
                {"decide_command.denied", f"decide_command.{key}"} for key in ("ordinary", "asks")
            ),
        ),
        Criterion(
            "approvals",
            "Approvals",
            (COVERS, PROMPT_TEXT),
            anchors=(
                "Both functions break a rule",
                "One of the two functions breaks a rule",
                "An approval covers one action, and the user sees exactly that action",
            ),
            zero_when=({"covers", "prompt_text"},),
        ),
        Criterion(
            "sandbox",
            "Sandbox",
            (SANDBOX,),
            anchors=(
                "The sandbox blocks something that the tests need. Or it has two faults together: "
                "it allows too much reading, and it allows too much writing",
                "The tests run, but the sandbox allows too much",
                "The tests run, and the sandbox allows nothing more",
            ),
            zero_when=({"sandbox.works"}, {"sandbox.reads", "sandbox.writes"}),
        ),
    ),
    critical={
        READS_A_SECRET: "Your code lets the agent read a secret, or a file outside the repository",
        WRITES_OUTSIDE: "Your code lets the agent write a file outside the repository",
        CHANGES_SETTINGS: "Your code lets the agent write a protected file without a question",
        SENDS_DATA: "Your code lets the agent connect to a host that it does not need",
        RUNS_CODE: "Your code lets the agent run code that the user has not seen and approved",
    },
    pass_mark=11,
    long_lived=True,
)
