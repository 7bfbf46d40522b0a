"""Splits a day into turns, and finds the changes that the agent reported in each."""

import re
from collections.abc import Iterator
from itertools import takewhile

from msgspec import Struct

from learnings_assets.analysts.offline.commits import Commit
from learnings_assets.analysts.offline.decisions import UNTITLED, plan_title
from learnings_assets.analysts.offline.prose import (
    Sentence,
    capitalized,
    is_alike,
    join_names,
    sentences,
    shorten_at_clause,
    specific_word_count,
    stands_alone,
)
from learnings_assets.analysts.offline.timeline import Timeline, closing_messages
from learnings_assets.domain.changes.subjects import is_chore
from learnings_assets.domain.sessions.events import Event
from learnings_assets.domain.sessions.session import Evidence, Item

_HOUSEKEEPING = re.compile(
    r"/(?:clear|exit|quit|model|context|compact|cost|ide|login|logout|status|config|resume|mcp|usage|help"
    r"|plugin|permissions|rename|memory|hooks|doctor|agents|fast|effort|add-dir|export|skills|theme)\b"
)
_ASSENT = re.compile(
    r"(?i)(?:\W|\d|\b(?:y|yes|yeah|yep|no|ok|okay|sure|hi|hello|thanks?|you|works|fix|great|excellent|nice"
    r"|work|please|go|ahead|on|do|it|that|this|let's|continue|done|commit|push|and|cool|good|looks|sounds"
    r"|the|changes|all|for|them|both|can|then|now|resume|[a-d])\b)*+"
)
_VERB = (
    r"(?:(?:add|fix|creat|updat|remov|implement|refactor|renam|replac|mov|chang|extract|migrat|convert|delet"
    r"|consolidat|simplifi|resolv|revert|document|address|invert|switch|rebas|merg|upgrad|enabl|disabl|restor"
    r"|modifi|moderniz|introduc|extend|expand|reduc|increas|bump|correct|configur|wrapp|wir|dropp|redesign"
    r"|restructur|reorganiz|rework|inlin|unifi|flatten|pinn|patch|port|clean|improv|adjust|insert|install"
    r"|deploy|publish|generat|integrat|swapp|tighten|rais|lower|captur|complet)ed|wrote|(?:re)?written|rewrote"
    r"|(?:re)?built|made|split|set up)"
)
_DEED = re.compile(
    # What may stand before the verb: a label such as a file's name, or the agent as the subject.
    r"(?i)(?:(?P<label>[^—–]{1,90}?)(?::| [-—–]|, so(?= I )) )??"
    r"(?:(?:I|we)(?:'ve| have)? )?(?:\w+ly |also |now |just )*"
    rf"(?P<deed>{_VERB}(?::| (?!(?:by|in|as|with|to|from|at|it|this|them)\b).+))"
)
_STATE = re.compile(
    rf"(?i)\b(?:(?:has|have) been (?:\w+ly )?{_VERB}|(?:is|are) now|now (?!has|is)\w+s)\b|しました"
    r"|^the (?:fix|change) (?:(?!is|was|has|needs|requires)\w+s|(?:is|was) (?:a|to|(?!working)\w+ing)) "
    r"|(?:is|are) (?:complete|implemented|set up)\.$"
)
_CHATTER = re.compile(
    r"(?i)^(?:(?:(?:all )?done|perfect|great|excellent|good(?: news)?|ok(?:ay)?|sure|right|fixed|got it"
    r"|exactly|you're (?:absolutely )?right|good \w+)(?:[,!.]| [-—–]) +|\d{1,2}\. |(?:fix|solution): )"
    r"| \((?:lines? ~?|~lines? |`?[\w/.-]+`?:)\d[^()]{0,20}\)|(?<=\w)(?::\d+(?:-\d+)?)(?=`)| successfully\b"
)
_TALK = re.compile(
    r"(?i)\b(?:let me|let's|I'll|here's|here is|here are|would|want me|I (?:now )?have (?:a|the|all|enough)"
    r"|you(?:'re| were) (?:absolutely )?right|I understand|following|summary|now I|I can|should|you'll"
    r"|generated with|ready (?:for|to)|like this|as follows|if you|you can)\b|\?$"
)
CHECKS_PASS = re.compile(
    r"(?i)\b(?:tests?|checks|lint\w*|build|CI|all)\b.{0,40}\b(?:pass(?:es|ed|ing)?|green|clean)\b"
)
_ROUTINE = re.compile(
    r"(?i)\b(?:(?:un)?staged|untracked|imports?|committed|pushed|nolint|working tree|single commit)\b"
    r"|^\w+ files?:|empty commit|^\w+ PR #\d+: http"
)
DANGLING = re.compile(
    r"(?i)(?: -|,)? \b(?:that|which|by|for|with|so(?: that)?|covering|including|containing)"
    r"(?: (?:it|now|will|\w+s))*$"
    r"|\bto$"
)
_LABELLED = re.compile(r"((?:[^`(]|`[^`]*`|\([^()]*\))+?)(?::| [-—–]) (.+)")
_NAMED = re.compile(r"`|\w\.\w|[a-z][A-Z]")
# Fit for an overview, where its neighbours explain it, but not to be listed alone as an outcome.
_SLIGHT = re.compile(
    r"(?i)^(?:the|each|for|both) (?:(?:fix|change)\b|[^`]{0,60}?\b(?:now|been|is|are)\b)"
    r"|^(?:addressed|renamed|reverted|made \w+ changes)"
    r"|\b(?:comments?|debug log\w*|conflicts?|the plan|\w+ tasks)\b"
)
_SIGN_OFF = 200  # characters
_MAX_SUCCESSES = 3  # for each day
_TWEAK = 6  # a turn with this many times fewer edits than the day's largest is no outcome of its own


class Deed(Struct, frozen=True):
    """A finished change, as the agent reported it."""

    text: str  # without a full stop
    evidence: Evidence
    is_detail: bool  # one entry of a list, not a description of the whole change
    is_pieced: bool  # put together from a lead-in and the list under it

    @property
    def is_in_words(self) -> bool:
        """Return whether it says enough outside code spans. "Changed `a` to `b`" does not."""
        return specific_word_count(re.sub(r"`[^`]*`", "", self.text)) >= 3


class Turn(Struct):
    """A request and all that followed it. A mere "yes" or "commit" continues the turn before."""

    prompt: Event | None
    events: list[Event]
    edits: list[str] = []
    commits: list[Commit] = []
    closing: list[Event] = []
    deeds: list[Deed] = []  # the best first
    plan: str = ""

    @property
    def is_named(self) -> bool:
        """Return whether a report, a plan or a commit describes the turn's work as a whole."""
        has_lead = any(not deed.is_detail for deed in self.deeds)
        return has_lead or bool(self.plan) or any(not is_chore(commit.subject) for commit in self.commits)

    @property
    def is_answered(self) -> bool:
        return any(e.kind == "call" or (e.kind == "reply" and not e.subagent) for e in self.events)


def without_chatter(sentence: Sentence) -> str:
    """Return the sentence without pleasantries and line numbers, or "" if it only steers the conversation."""
    text = _CHATTER.sub("", sentence.text)
    return "" if _TALK.search(text) else text


def as_clause(text: str) -> str:
    """Lower the first letter, for use in mid-sentence. A first word that may be a name keeps its case."""
    is_common = re.match(rf"(?i)(?:{_VERB}|the|an?|all|both|each|your|when|ran|took|was|[a-z]+ed)\b ", text)
    return text[0].lower() + text[1:] if is_common and not text[1].isupper() else text


def _shorten_labelled(entry: str) -> str:
    """Shorten "Label: explanation" to the part that can stand for both, if there is one."""
    if not (parts := _LABELLED.fullmatch(entry)):
        return entry
    label, rest = parts.groups()
    if rest.startswith("Now ") and _NAMED.search(label):
        return f"{label} n{rest[1:]}"
    is_claim = _DEED.fullmatch(label) or _STATE.search(label)
    if is_claim and specific_word_count(label) >= 3:
        return label
    return rest if is_claim and _DEED.fullmatch(rest) and specific_word_count(rest) >= 3 else entry


def _complete_lead_in(lead_in: str, entries: list[Sentence]) -> str:
    """Make a statement of a sentence that ends in a colon.

    It stands alone if it says enough, and otherwise gets the openings of its first list entries.
    """
    whole = DANGLING.sub("", lead_in).rstrip()
    if specific_word_count(whole) >= 4 - bool(_NAMED.search(whole)) and not re.search(
        r"\b(?:(?:both|two|three|these) \w+|now(?: \w+s)?)$", whole
    ):
        return whole
    heads = []
    for text in [_CHATTER.sub("", entry.text).rstrip(".:") for entry in entries if entry.opens_line][:3]:
        parts = _LABELLED.fullmatch(text)
        head = (
            text
            if not parts or " " not in lead_in
            else parts[1]
            if "`" in parts[1] or " " in parts[1]
            else parts[2]
        )
        heads.append(head[0].lower() + head[1:] if re.match(r"[A-Z][a-z]* (?![A-Z])", head) else head)
    if " " not in lead_in and any(map(_DEED.match, heads)):
        return ""  # the entries have verbs of their own
    is_open_ended = whole != lead_in or " " not in lead_in
    if not heads or not (is_open_ended or specific_word_count(lead_in)):
        return ""
    return lead_in + (" " if is_open_ended else ": ") + join_names(heads)


def deeds_in(timeline: Timeline, reply: Event) -> list[Deed]:
    """Return the finished changes that a reply states: descriptions of the whole first, then details."""
    ranked = []
    every = sentences(reply.text)[:40]
    for number, sentence in enumerate(every):
        text = timeline.relative(without_chatter(sentence))
        deed = _DEED.fullmatch(text) if len(text) < 600 else None
        if not deed and not _STATE.search(text[:120]):
            continue
        text = deed["deed"] if deed else text
        is_pieced = False
        if text.endswith(":"):
            lead_in = text
            text = _complete_lead_in(text[:-1], list(takewhile(lambda s: s.is_bullet, every[number + 1 :])))
            is_pieced = text.startswith(lead_in)
        elif sentence.is_bullet:
            text = _shorten_labelled(text)
        text = shorten_at_clause(text.rstrip(".!。"), 260)
        is_detail = sentence.is_bullet or number > 4 or bool(deed and _NAMED.match(deed["label"] or ""))
        is_named = not is_detail and bool(_NAMED.search(text))
        if specific_word_count(text) < 3 - is_named or not stands_alone(text, 1) or _ROUTINE.search(text):
            continue
        is_vague = not deed and (
            re.match(r"(?i)now\b", text) or (sentence.is_bullet and _LABELLED.match(text))
        )
        if not CHECKS_PASS.search(text) and not is_vague:
            rank = (is_detail, not deed and not is_detail)
            ranked.append(
                (rank, Deed(capitalized(text), Evidence.of(reply, sentence.quote), is_detail, is_pieced))
            )
    return [deed for _, deed in sorted(ranked, key=lambda pair: pair[0])]


def _is_request(event: Event) -> bool:
    is_typed = event.kind == "prompt" or (event.kind == "command" and not _HOUSEKEEPING.match(event.text))
    return is_typed and not event.subagent and not _ASSENT.fullmatch(event.text)


def _is_idle(turn: Turn) -> bool:
    """Return whether a turn is no work: opening small talk, a prompt stopped at once, or a client command."""
    if not turn.prompt:
        return not any(event.kind == "call" for event in turn.events)
    is_withdrawn = any(event.kind == "interrupt" for event in turn.events)
    return not turn.is_answered and (is_withdrawn or turn.prompt.kind == "command")


def _reports(turn: Turn) -> list[Event]:
    """Return the replies in which the agent reports on a turn.

    If it signs off in one line, its report is the longer reply before that, after the last edit.
    """
    last = turn.closing[-3:]
    if len(last[-1].text) > _SIGN_OFF:
        return last
    tail = takewhile(lambda event: event.action != "edit", reversed(turn.events))
    replies = (event for event in tail if event.kind == "reply" and not event.subagent and event not in last)
    return last + [reply for reply in replies if turn.edits and len(reply.text) > _SIGN_OFF][:1]


def turns_of(timeline: Timeline, made: list[Commit]) -> list[Turn]:
    """Split the day into turns. There is at least one, and only the first can lack a prompt."""
    turns = [Turn(None, [])]
    commits: dict[int, list[Commit]] = {}
    for commit in made:
        commits.setdefault(id(commit.run.result), []).append(commit)
    for event in timeline.events[timeline.today : timeline.end]:
        if _is_request(event):
            if _is_idle(turns[-1]):
                del turns[-1]
            # A second prompt before any answer adds to the first, or repeats it.
            if not turns or turns[-1].is_answered:
                turns.append(Turn(event, []))
        turn = turns[-1]
        turn.events.append(event)
        turn.commits += commits.get(id(event), ())
        if plan := plan_title(event):
            turn.plan = plan[0]
    unreported: list[str] = []
    for turn in turns:
        turn.closing = list(closing_messages(turn.events))
        turn.edits = timeline.edited(turn.events)
        if not turn.closing:
            unreported += turn.edits if any(event.kind == "interrupt" for event in turn.events) else ()
            continue
        # An interrupted turn's work is reported by the next one that comes to an end.
        turn.edits, unreported = unreported + turn.edits, []
        if turn.edits or any(event.action == "shell" for event in turn.events):
            found = [deed for reply in _reports(turn) for deed in deeds_in(timeline, reply)]
            own = (deed for deed in found if turn.edits or (not deed.is_detail and _DEED.match(deed.text)))
            turn.deeds = sorted(own, key=lambda deed: deed.is_detail)
    return turns


def _success(turn: Turn) -> Item | None:
    fit = [
        d
        for d in turn.deeds
        if specific_word_count(d.text) >= 4 and not d.is_pieced and not _SLIGHT.search(d.text)
    ]
    lead = turn.deeds[0]
    if not lead.is_detail and lead in fit:
        return Item("success", lead.text, (lead.evidence,), confidence=0.7)
    details = fit[:2]
    if details and turn.plan and not turn.plan.endswith(UNTITLED):  # they make sense only under its name
        text = f"{turn.plan} — {'; '.join(as_clause(shorten_at_clause(deed.text, 140)) for deed in details)}"
        return Item("success", text, tuple(deed.evidence for deed in details), confidence=0.7)
    return None


def uncommitted_successes(timeline: Timeline, turns: list[Turn], made: list[Commit]) -> Iterator[Item]:
    """Yield a success for each of the day's largest changes that no commit covers.

    Of two attempts at one thing, only the last is kept.
    """
    new = {(event.transcript, event.line) for event in timeline.events[timeline.new : timeline.end]}
    committed = max((commit.run.result.at for commit in made if not is_chore(commit.subject)), default=-1)
    most_edits = max(len(turn.edits) for turn in turns)
    found: list[tuple[int, Item]] = []
    for turn in turns[-50:]:
        is_covered = committed >= turn.events[0].at if turn.events else True
        is_tweak = _TWEAK * len(turn.edits) <= most_edits
        if turn.deeds and not is_tweak and not is_covered and (item := _success(turn)):
            found = [(size, other) for size, other in found if not is_alike(item.text, other.text)]
            found.append((len(turn.edits), item))
    largest = sorted(found, key=lambda pair: -pair[0])[:_MAX_SUCCESSES]
    for size, item in found:
        if (size, item) in largest and any((e.transcript, e.first_line) in new for e in item.evidence):
            yield item
