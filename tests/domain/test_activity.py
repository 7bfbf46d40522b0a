"""Tool classes, the activity vector and the fields that it stresses."""

from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import astuple

from learnings_assets.domain.sessions.activity import AFFINITIES, Activity, Field, activity_of, stressed
from learnings_assets.domain.sessions.events import CUT, Action, Event, Kind
from learnings_assets.domain.sessions.tools import UNKNOWN, Classifier, ToolClass
from tests.conftest import ROOT

ANSWER = ToolClass("check", "environment", 0.8)


def event(kind, text="", **fields):
    return Event(kind, fields.pop("id", "e"), 0, "t", 1, text, **fields)


def prompt(text, **fields):
    return event("prompt", text, **fields)


def shell(line, **fields):
    return event("call", line, tool="Bash", action="shell", **fields)


def edits(path, count=3):
    return [event("call", path, tool="Edit", action="edit")] * count


def reads(count):
    return [event("call", "src/cart.py", tool="Read", action="read")] * count


def failing(line):
    return [shell(line, id="c"), event("result", "no", ref="c", is_error=True)]


def classes(call):
    return [f"{each.intent} {each.domain}" for each in Classifier({}).classify(call)]


def activity(*events):
    return activity_of(events, Classifier({}))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cd app && CI='a b' uv run pytest -q | tail -5", ["run environment", "check tests", "read files"]),
        ("git -C app log; git add . || git diff", ["read history", "modify history", "read review"]),
        ("sudo apt-get install -y jq", ["configure environment"]),
        ("timeout 60 npm run test:unit", ["check tests"]),
        ("python3 -m mypy src", ["check code"]),
        ("bash scripts/run-tests.sh", ["check tests"]),
        ("find . -name '*.pyc' | xargs -n 1 rm", ["search files", "delete files"]),
        ("sed -i s/a/b/ x; sed -n 1p x", ["modify files", "read files"]),
        ("for f in a b; do wc $f; done", ["read files"]),
        ("# don't; stop\nls", ["read files"]),
        ("frobnicate | sort", ["unknown unknown", "read files"]),
        ("", []),
    ],
)
def test_each_command_of_a_line_has_a_class(line, expected):
    assert classes(shell(line)) == expected


@pytest.mark.parametrize(
    ("tool", "expected"),
    [
        ("WebSearch", ToolClass("search", "web", 0.95)),
        ("update_plan", ToolClass("coordinate", "workflow", 0.95)),
        ("mcp__tracker__listOpenIssues", ToolClass("read", "workflow", 0.7)),
        ("mcp__browser__click", ToolClass("run", "web", 0.7)),
        ("mcp__oracle__ponder", UNKNOWN),
    ],
)
def test_any_other_tool_has_one(tool, expected):
    assert Classifier({}).classify(event("call", tool=tool)) == [expected]


def test_unknown_patterns_are_asked_about_once():
    events = [
        shell("ls && /opt/bin/terraform plan -out a.plan"),
        shell("terraform plan -out b.plan"),
        event("call", "why " * 100, tool="mcp__oracle__ponder"),
        prompt("frobnicate"),
    ]
    cached = {}
    classifier = Classifier(cached)
    asked = classifier.unknown(events)
    assert list(asked) == ["shell:terraform plan", "tool:mcp__oracle__ponder"]
    assert asked["shell:terraform plan"] == "terraform plan -out a.plan"

    cached |= {"shell:terraform plan": ANSWER, "tool:mcp__oracle__ponder": UNKNOWN}
    for later in (classifier, Classifier(cached)):
        assert later.classify(events[1]) == [ANSWER]
        assert later.unknown(events) == {}


def test_a_cached_pattern_comes_before_the_heuristic():
    assert Classifier({"shell:make test": ANSWER}).classify(shell("make test V=1")) == [ANSWER]


@pytest.mark.parametrize(
    "line",
    [
        "cat > a <<'END'\nsome words\nEND",
        f"cat > a <<END\nsome{CUT}words",
        f"ls && ech{CUT}ords of a message'\nmore words",
        f'python -c "import os\nwords here{CUT}more words"',
        "while true; do if [[ $a =~ (one|two) ]]; then break; fi; done",
        "total=$((count + 1)); names=(alpha beta)",
        "case $a in\n one) ls;;\n two|three) pwd;;\nesac",
        "greet() { echo hi; }\ngreet world",
        "$EDITOR notes; command -v frobnicate",
    ],
)
def test_what_is_no_program_is_no_key(line):
    assert Classifier({}).unknown([shell(line)]) == {}


def test_threads_share_a_classifier_past_the_size_of_its_memo():
    calls = [shell(f"pytest -k case{n}") for n in range(5_000)]
    with ThreadPoolExecutor(4) as pool:
        assert {each.domain for (each,) in pool.map(Classifier({}).classify, calls)} == {"tests"}


@pytest.mark.parametrize(
    ("events", "part", "field"),
    [
        ([prompt("Add a wish list"), *edits("cart.py")], "building", "decisions"),
        ([prompt("The tests fail on main"), *failing("pytest"), *edits("cart.py")], "fixing", "errors"),
        ([prompt("Implement the following plan:\n# Fix totals"), *edits("cart.py")], "fixing", "errors"),
        ([shell("npm install"), *edits("package.json")], "configuring", "configuration"),
        ([prompt("How does checkout work?"), *reads(5)], "exploring", "discoveries"),
        (reads(9), "exploring", "discoveries"),
        ([prompt("Rename Basket in setup.py"), *edits("setup.py")], "refactoring", "decisions"),
        ([event("command", "/review"), shell("git diff"), *reads(9)], "reviewing", "findings"),
        ([prompt("Add unit tests"), *edits("tests/test_cart.py")], "testing", "tests"),
        ([prompt("Bitte aktualisieren"), *edits("README.md\ndocs\\cart.md")], "documenting", "successes"),
    ],
)
def test_a_session_of_one_kind(events, part, field):
    found = activity(*events)
    assert (found.leading(0.3)[0][0], stressed(found, 0.3)[0]) == (part, field)


def test_parts_are_independent():
    found = activity(prompt("Fix the Docker settings"), *failing("docker build ."), *edits("compose.yaml"))
    assert min(found.fixing, found.configuring) > 0.6


def test_reading_on_the_way_is_not_exploring():
    assert activity(prompt("Add a wish list"), *reads(40), *edits("cart.py", 6)).exploring < 0.2


def test_a_failed_check_is_fixing_but_a_failed_search_is_not():
    assert activity(*failing("pytest")).fixing > activity(*failing("grep x y")).fixing == 0


def test_no_signal():
    found = activity(prompt("hello"), prompt("Fix it", subagent="helper"), *edits("/u/.claude/plans/a.md"))
    assert found == activity() == Activity()
    assert found.leading(0) == stressed(found, 0) == []


def test_a_threshold_is_reached_by_its_own_value():
    assert Activity(building=0.3, fixing=0.8, testing=0.29).leading(0.3) == [
        ("fixing", 0.8),
        ("building", 0.3),
    ]
    assert stressed(Activity(fixing=0.3), 0.3) == ["errors"]


def test_every_field_has_documented_affinities():
    page = (ROOT / "docs" / "analysts.md").read_text("utf-8")
    assert tuple(AFFINITIES) == get_args(Field)
    for field, parts in AFFINITIES.items():
        assert f"| `{field}` | {', '.join(f'{part} {weight}' for part, weight in parts.items())} |" in page


PIECES = [*"\"'\\|;#()=/ \n", "&&", "<<E\n", CUT, "git ", "gh ", "-C ", "uv run ", "fix ", "test", "a.md"]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=6), max_size=25).map("".join)
EVENTS = st.builds(
    event,
    st.just("call") | st.sampled_from(get_args(Kind)),
    TEXTS,
    tool=TEXTS,
    action=st.sampled_from(get_args(Action)),
    ref=st.just("e"),
    is_error=st.booleans(),
)


@given(st.lists(EVENTS, max_size=12))
def test_any_events_give_parts_in_range(events):
    assert all(0 <= value <= 1 and value == round(value, 2) for value in astuple(activity(*events)))


@given(st.lists(EVENTS | TEXTS.map(shell), max_size=12))
def test_answering_every_key_leaves_nothing_unknown(events):
    asked = Classifier({}).unknown(events)
    assert all(len(example) <= 120 for example in asked.values())
    assert Classifier(dict.fromkeys(asked, ANSWER)).unknown(events) == {}


@given(st.lists(st.floats(0, 1), min_size=8, max_size=8), st.floats(0, 1), st.floats(0, 1))
def test_a_higher_threshold_only_shortens_the_list(parts, one, other):
    many, few = (stressed(Activity(*parts), threshold) for threshold in sorted((one, other)))
    assert many[: len(few)] == few
