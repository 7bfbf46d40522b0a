"""Builds the request for a judgement, and decodes the model's reply."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

import msgspec

from learnings_assets.analysts.claude.grounding import Rejected
from learnings_assets.analysts.claude.prompts import load_prompt
from learnings_assets.analysts.claude.transport import Request
from learnings_assets.domain.errors import ParkedError
from learnings_assets.domain.ledger import Judgement, Rejection
from learnings_assets.domain.text.strings import fingerprint, one_line
from learnings_assets.embeddings import Embedder
from learnings_assets.settings import Settings

T = TypeVar("T")
# Room for a reply and the thinking before it: this much, and a token for every few bytes of the request.
_LEAST_TOKENS, _MOST_TOKENS, _BYTES_A_TOKEN = 4000, 16_000, 3


@dataclass(frozen=True)
class ModelContext:
    """What a judgement needs in order to call a model, record rejections and warn the user."""

    settings: Settings
    answer: Callable[[Request], bytes | None]  # None in a dry run
    record: Callable[[Iterable[Rejection]], None]
    warn: Callable[[str], None]
    embedder: Embedder | None = None

    @contextmanager
    def question(self, judgement: Judgement, subject: str) -> Iterator["Question"]:
        """Yield a `Question`, then record which parts of its replies were rejected.

        They are recorded only if the judgement completes, and so only once.
        """
        yield (question := Question(self, judgement, subject))
        self.record(
            Rejection(judgement, subject, why, count) for why, count in question.rejected.items() if count
        )


@dataclass(frozen=True)
class Question:
    """One judgement on one subject. It may take several requests, and counts what it rejects."""

    context: ModelContext
    judgement: Judgement
    subject: str
    rejected: Rejected = field(default_factory=Counter)

    def ask(self, shape: type[T], about: str = "", /, **values: str) -> T | None:
        """Render the prompt with `values` and return the decoded reply, or None in a dry run.

        If given, `about` replaces the request's text in the cache key, so a stored reply is reused whatever
        else in the text has changed.
        """
        prompt, model = load_prompt(self.judgement), self.context.settings.model_for(self.judgement)
        text = prompt.render(**values)
        room = min(_MOST_TOKENS, _LEAST_TOKENS + len(text.encode()) // _BYTES_A_TOKEN)
        key = fingerprint(model, prompt.version, about or text, length=20)
        reply = self.context.answer(Request(self.judgement, self.subject, model, text, key, room))
        return None if reply is None else msgspec.json.decode(reply, type=shape)

    def ask_unless_parked(self, shape: type[T], otherwise: str, /, **values: str) -> T | None:
        """Ask, but warn and return None if the subject is parked.

        Use it where raising would keep a period from ever being sealed. `otherwise` tells the user what is
        done instead.
        """
        try:
            return self.ask(shape, **values)
        except ParkedError as error:
            self.context.warn(f"{otherwise}: {error}.")
            return None


def with_short_ids(prefix: str, things: Iterable[T]) -> dict[str, T]:
    """Key `things` by short ids such as `n1`, which cost fewer tokens and are copied more reliably."""
    return {f"{prefix}{number}": thing for number, thing in enumerate(things, 1)}


def listing(things: Mapping[str, T], line: Callable[[T], str]) -> str:
    """Format `things` for a prompt, as one `[id] text` line each."""
    return "\n".join(f"[{name}] {one_line(line(thing))}" for name, thing in things.items())
