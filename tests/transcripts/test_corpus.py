import pytest

from learnings_assets.domain.sessions.turns import standing
from tests.transcripts.support import Machine, sessions_of, texts, tokens

pytestmark = pytest.mark.second_tier

# By scenario: the session, then its prompts, tool calls, output tokens and compactions.
ALONE = {
    "after_clear": ("74330542", 1, 0, 50, 0),
    "branched": ("0cfda6f0", 5, 0, 250, 1),
    "codex": ("01a2ab64", 2, 1, 150, 0),
    "compact_auto": ("4dbb2226", 3, 0, 150, 2),
    "compact_prompt_hook_fails": ("917ca291", 1, 0, 50, 1),
    "compact_sentinel": ("0c3f7a10", 2, 0, 100, 1),
    "forked": ("78231de5", 3, 0, 150, 0),
    "forked_after_compact": ("d99b0540", 2, 0, 100, 1),
    "injected_context": ("171bc26b", 1, 0, 50, 0),
    "plain": ("379e6554", 1, 0, 50, 0),
    "plugin_mcp": ("080e0962", 1, 1, 100, 0),
    "resumed": ("379e6554", 2, 0, 100, 0),
    "rewound_then_compacted": ("b1e16898", 5, 0, 250, 1),
    "stop_hook_summary_block": ("c3f30689", 1, 0, 100, 0),
    "subagent": ("17af57d7", 1, 2, 250, 0),
    "tools": ("8f0af5f8", 1, 5, 100, 0),
}
FORKS = ("branched", "forked", "forked_after_compact")


def counts(machine):
    return {
        (name[:8], s.prompt_count, s.tool_call_count, s.output_tokens, len(texts(events, "compaction")))
        for name, events in machine.scan().items()
        for s in sessions_of(events)
    }


@pytest.fixture
def scenario(corpus, tmp_path):
    def read(name):
        (events,) = Machine(tmp_path, corpus / "client" / name).scan().values()
        return events

    return read


def test_the_known_answers_of_the_real_transcripts(corpus, tmp_path):
    machine = Machine(tmp_path, corpus / "real")
    sessions = {name[:8]: days for name, events in machine.scan().items() if (days := sessions_of(events))}
    assert sum(day.tool_call_count for day in sessions.pop("741790a4")) == 31
    assert len(sessions) == 30
    assert sum(day.tool_call_count for days in sessions.values() for day in days) == 1_172
    assert sum(day.output_tokens for days in sessions.values() for day in days) == 226_798
    assert machine.faults() == []


@pytest.mark.parametrize("name", ALONE)
def test_each_scenario_alone(corpus, tmp_path, name):
    machine = Machine(tmp_path, corpus / "client" / name)
    assert counts(machine) == {ALONE[name]}
    assert machine.faults() == []


def test_together_a_fork_keeps_only_its_own_turn(corpus, tmp_path):
    originals = {row for name, row in ALONE.items() if name not in (*FORKS, "plain")}
    forks = {(ALONE[name][0], 1, 0, 50, 0) for name in FORKS}
    folders = [corpus / "client" / name for name in ALONE]
    assert counts(Machine(tmp_path, *folders)) == originals | forks


def test_an_api_error_is_no_session(scenario):
    assert sessions_of(scenario("api_error")) == []


def test_the_rewound_turn_does_not_stand(scenario):
    events = scenario("rewound_then_compacted")
    prompts = texts(events, "prompt")
    assert texts(standing(events), "prompt") == prompts[:2] + prompts[3:]


@pytest.mark.parametrize(
    ("name", "kind"), [("compact_sentinel", "compaction"), ("stop_hook_summary_block", "reply")]
)
def test_the_marked_summary_is_read_and_its_echo_is_not(scenario, name, kind):
    assert [event.kind for event in scenario(name) if "BEGIN_SESSION_SUMMARY" in event.text] == [kind]


def test_injected_context_leaves_no_event(scenario):
    assert [event.kind for event in scenario("injected_context")] == ["start", "prompt", "reply", "usage"]


@pytest.mark.parametrize(("name", "expected"), [("tools", [False, False, True, True]), ("codex", [True])])
def test_every_shell_result_is_kept(scenario, name, expected):
    assert sorted(event.is_error for event in scenario(name) if event.kind == "result") == expected


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_every_record_type_of_the_samplers_is_known(corpus, tmp_path, agent):
    machine = Machine(tmp_path)
    machine.write((corpus / "samplers" / f"{agent}-small.jsonl").read_bytes())
    assert sum(map(tokens, machine.scan().values())) > 0
    assert machine.faults() == []
