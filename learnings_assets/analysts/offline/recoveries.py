"""Finds known errors in a session, and counts the tool calls that it took to get past each."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from learnings_assets.analysts.offline.episodes import shows_a_pass
from learnings_assets.analysts.offline.shell import HIDES_STATUS, steps
from learnings_assets.domain.sessions.events import Event
from learnings_assets.recall.symptoms import may_be_error, normal


class KnownErrors:
    """Finds known errors in a command's output.

    Each symptom is indexed by its rarest word, so that an output is not compared with them all.
    """

    def __init__(self, symptoms: Mapping[str, Sequence[str]]) -> None:
        counts = Counter(word for signs in symptoms.values() for sign in signs for word in sign.split())
        self._filed: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for name, signs in symptoms.items():
            for sign in signs:
                self._filed[min(sign.split(), key=counts.__getitem__)].append((name, sign))

    def shown_in(self, output: str) -> set[str]:
        """Return the names of the errors that have a symptom in `output`."""
        said = normal(output)
        likely = (pair for word in self._filed.keys() & said.split() for pair in self._filed[word])
        return {name for name, sign in likely if sign in said}


def recoveries(events: Sequence[Event], known: KnownErrors, folder: str) -> dict[str, int | None]:
    """Count the tool calls from each known error's first appearance until the failed call passed.

    The count is None if it never did.
    """
    calls = [event for event in events if event.kind == "call"]
    inside = f"{folder}/" if folder else "\0"
    results = {event.ref: event for event in events if event.kind == "result"}

    def has_passed(call: Event, name: str) -> bool:
        """Return whether a call passed without this error.

        A digest keeps every shell command's result, but of other tools only the failures.
        """
        if not (result := results.get(call.id)):
            return call.action != "shell"
        return shows_a_pass(call, result) and name not in known.shown_in(result.text)

    found: dict[str, int | None] = {}
    for position, call in enumerate(calls):
        if (result := results.get(call.id)) and _may_have_failed(call, result):
            for name in sorted(known.shown_in(result.text) - found.keys()):
                later = enumerate((one for one in calls[position + 1 :] if one.subagent == call.subagent), 1)
                passes = (
                    n for n, one in later if _is_retry(one, call, result, inside) and has_passed(one, name)
                )
                found[name] = next(passes, None)
    return found


def _may_have_failed(call: Event, result: Event) -> bool:
    """Return whether a call failed, or may have behind a pipe. Reading a log of errors is no failure."""
    return result.is_error or bool(
        HIDES_STATUS.search(call.text) and may_be_error(result.text) and steps(call.text)
    )


def _is_retry(call: Event, failed: Event, error: Event, inside: str) -> bool:
    """Return whether `call` tries `failed` again. `inside` is the prefix of paths in the session's folder."""
    if call.tool == failed.tool and call.text == failed.text:
        return True
    if not call.action == failed.action == "shell":
        return False
    tried = [step for step in steps(failed.text.replace(inside, "")) if not step.is_upkeep]
    ran = steps(call.text.replace(inside, ""))
    return any(step.covers(earlier, error.text) for step in ran for earlier in tried)
