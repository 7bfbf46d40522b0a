"""Finds known errors in a session, and counts the tool calls that it took to get past each."""

from collections.abc import Mapping, Sequence

from learnings_assets.analysts.offline.shell import steps
from learnings_assets.domain.events import Event
from learnings_assets.recall.symptoms import is_among, may_be_error, normal


def recoveries(events: Sequence[Event], symptoms: Mapping[str, Sequence[str]]) -> dict[str, int | None]:
    """For each of `symptoms`' keys that shows, from its first showing. None if what failed never passed."""
    calls = {event.id: event for event in events if event.kind == "call"}
    results = {event.ref: event for event in events if event.kind == "result" and event.ref in calls}
    order, found = list(calls.values()), {}
    for position, call in enumerate(order):
        if not (result := results.get(call.id)) or not may_be_error(result.text):
            continue
        said = normal(result.text)
        for name in [name for name, signs in symptoms.items() if name not in found and is_among(signs, said)]:
            # A pipe hides a command's failure, and a look at a log only quotes one.
            if result.is_error or steps(call.text):
                later = [other for other in order[position + 1 :] if other.subagent == call.subagent]
                passes = (
                    count
                    for count, other in enumerate(later, 1)
                    if _passes(other, results.get(other.id), symptoms[name]) and _repeats(other, call, result)
                )
                found[name] = next(passes, None)
    return found


def _passes(call: Event, result: Event | None, signs: Sequence[str]) -> bool:
    """A digest keeps every shell command's result, and of other tools only the failures."""
    if not result:
        return call.action != "shell"
    return not result.is_error and not is_among(signs, normal(result.text))


def _repeats(call: Event, failed: Event, error: Event) -> bool:
    if call.tool == failed.tool and call.text == failed.text:
        return True
    if not call.action == failed.action == "shell":
        return False
    tried = [step for step in steps(failed.text) if not step.is_upkeep]
    return any(step.covers(earlier, error.text) for step in steps(call.text) for earlier in tried)
