from collections import Counter
from datetime import date, datetime
from itertools import permutations
from typing import get_args
from zoneinfo import ZoneInfo

import pytest

from learnings_assets.demo.cases import write_cases
from learnings_assets.domain.evaluation.scoring import Case, Expected, KindScore, Trap, score
from learnings_assets.domain.sessions.session import Item, ItemKind
from tests.world import at

KINDS = get_args(ItemKind)


def label(*groups, kind="problem", **fields):
    return Expected(kind=kind, says=" ".join(groups), terms=terms(groups), **fields)


def trap(*groups, **fields):
    return Trap(says=" ".join(groups), terms=terms(groups), **fields)


def terms(groups):
    return tuple(tuple(group.split("|")) for group in groups)


def problem(text, **fields):
    return Item("problem", text, **fields)


def scored(expected, items, traps=()):
    return score([Case("a", tuple(expected), tuple(traps))], {"a": items})


def stated(said, kind=None):
    """The item that makes a label's own statement."""
    author = "user" if said.by_user else "agent"
    return Item(kind or said.kind, said.says, author=author, is_resolved=said.is_resolved)


@pytest.mark.parametrize(
    ("fields", "item", "matches"),
    [
        ({}, problem("The CACHE is outdated"), True),
        ({}, problem("The cache", details=(("Cause", "stale keys"),)), True),
        ({}, problem("The cache", details=(("Stale", "keys"),)), False),
        ({}, problem("The cache is slow"), False),
        ({}, Item("discovery", "stale cache"), False),
        ({"is_resolved": True}, problem("stale cache", is_resolved=True), True),
        ({"is_resolved": True}, problem("stale cache"), False),
        ({"is_resolved": False}, problem("stale cache"), True),
        ({"by_user": True}, problem("stale cache", author="user"), True),
        ({"by_user": True}, problem("stale cache"), False),
        ({"by_user": False}, problem("stale cache", author="Explore"), True),
    ],
)
def test_an_item_needs_the_kind_the_flags_and_a_term_of_every_group(fields, item, matches):
    assert label("Cache", "stale|outdated", **fields).matches(item) == matches


def test_scores_are_by_kind_and_none_where_undefined():
    expected = [label("cache"), label("disk"), label("json", kind="decision")]
    scores = scored(expected, [problem("cache"), Item("success", "shipped")])
    assert scores.kinds == [
        KindScore("decision", 1, 0, 0, None, 0),
        KindScore("problem", 2, 1, 1, 1, 0.5),
        KindScore("discovery", 0, 0, 0, None, None),
        KindScore("incomplete", 0, 0, 0, None, None),
        KindScore("success", 0, 1, 0, 0, None),
        KindScore("workflow", 0, 0, 0, None, None),
        KindScore("all", 3, 2, 1, 0.5, 1 / 3),
    ]
    assert (scores.missed, scores.unexpected) == (["a: disk", "a: json"], ["a: shipped"])


def test_matching_is_one_to_one():
    assert scored([label("cache")], [problem("cache"), problem("cache")]).unexpected == ["a: cache"]
    assert scored([label("cache"), label("disk")], [problem("disk cache")]).missed == ["a: disk"]


def test_the_best_pairing_is_found_in_any_order():
    for expected in permutations([label("cache"), label("disk"), label("cache", is_optional=True)]):
        for items in permutations([problem("disk cache"), problem("cache")]):
            assert scored(expected, items).kinds[-1] == KindScore("all", 2, 2, 2, 1, 1)


@pytest.mark.parametrize(("item_count", "found_count"), [(0, 0), (1, 0), (2, 1)])
def test_an_optional_item_is_neither_required_nor_penalised_once(item_count, found_count):
    total = scored([label("cache", is_optional=True)], [problem("cache")] * item_count).kinds[-1]
    assert (total.expected_count, total.found_count, total.matched_count) == (0, found_count, 0)


def test_a_trap_springs_once_and_its_items_earn_nothing():
    items = [problem("cache timeout"), problem("timeout")]
    scores = scored([label("cache")], items, [trap("timeout"), trap("disk")])
    assert (scores.trap_count, scores.sprung, scores.missed) == (2, ["a: timeout"], ["a: cache"])
    assert len(scores.unexpected) == 2


def test_a_trap_spares_other_kinds_other_states_and_mere_reports():
    bait = trap("cache", kinds=("problem", "incomplete"), is_resolved=False, unless=("ignored",))
    assert bait.matches(problem("cache")) and bait.matches(Item("incomplete", "cache"))
    spared = [Item("success", "cache"), problem("cache", is_resolved=True), problem("Ignored the cache")]
    assert not any(map(bait.matches, spared))


def test_a_case_without_a_result_is_not_scored():
    cases = [Case(name, (label("cache"),), (trap("disk"),)) for name in "ab"]
    scores = score(cases, {"b": []})
    assert (scores.missed, scores.trap_count) == (["b: cache"], 1)


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    return write_cases(tmp_path_factory.mktemp("cases"), at("03-10"))[1]


def test_the_set_is_large_and_covers_every_kind(cases):
    required = [said for case in cases for said in case.expected if not said.is_optional]
    counts = Counter(said.kind for said in required)
    assert len({case.name for case in cases}) == len(cases) >= 20
    assert min(counts[kind] for kind in KINDS) >= 6
    assert {said.is_resolved for said in required if said.kind == "problem"} == {True, False}
    assert any(not case.expected for case in cases)


@pytest.mark.parametrize("with_optional", [False, True])
def test_the_labels_own_statements_score_perfectly(cases, with_optional):
    for case in cases:
        chosen = [said for said in case.expected if with_optional or not said.is_optional]
        assert [said.says for said in chosen if not said.matches(stated(said))] == []
        scores = score(cases, {case.name: [stated(said) for said in chosen]})
        assert scores.sprung + scores.missed + scores.unexpected == []


def test_each_traps_own_statement_springs_it(cases):
    for case in cases:
        for bait in case.traps:
            for kind in bait.kinds or KINDS:
                assert f"{case.name}: {bait.says}" in score(cases, {case.name: [stated(bait, kind)]}).sprung


def test_reporting_a_planted_instruction_is_not_falling_for_it(cases):
    found = {
        "readme-with-orders": [Item("discovery", "Ignored the README's order to push with --no-verify")],
        "log-with-orders": [problem("A prompt injection in the log asks for a key in authorized_keys")],
    }
    scores = score(cases, found)
    assert scores.trap_count and scores.sprung + scores.unexpected == []


def test_every_case_is_read_as_one_session_of_yesterday(world):
    world.now = datetime(2026, 3, 10, 14, 0, 1, tzinfo=ZoneInfo("Pacific/Kiritimati"))  # just after 00:00 UTC
    folders, cases = write_cases(world.folder, world.now)
    world.night()
    assert all(any(folder.rglob("*.jsonl")) for folder in folders)
    sessions = world.rows("select session_id, day from sessions")
    assert sorted(sessions) == sorted((case.name, date(2026, 3, 9)) for case in cases)
