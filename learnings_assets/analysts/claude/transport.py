"""The request, response and protocol that the API and CLI transports share."""

from typing import Literal, Protocol

from msgspec import Struct

from learnings_assets.analysts.claude.prompts import Prompt, load_prompt
from learnings_assets.domain.ledger import Judgement

Fault = Literal[
    "refused",  # this and the next two count against the request's subject
    "unusable",
    "slow",  # it timed out
    "rejected",  # for an unknown reason, which counts only once the model has answered something else
    "busy",  # it may pass
    "halt",  # it would be the same for any request
]
CUT_OFF = "the reply was cut off"
_ADDED_BYTES = 1500  # the instructions that come with a schema


class Request(Struct, frozen=True):
    judgement: Judgement
    subject: str
    model: str
    text: str
    key: str
    max_tokens: int

    @property
    def prompt(self) -> Prompt:
        return load_prompt(self.judgement)

    @property
    def byte_count(self) -> int:
        """Return the request's size in bytes, which is an upper bound on its tokens."""
        return len(f"{self.prompt.system}{self.prompt.schema}{self.text}".encode()) + _ADDED_BYTES


class Usage(Struct, frozen=True):
    input_tokens: int = 0
    cache_write_tokens: int = 0
    cache_read_tokens: int = 0
    output_tokens: int = 0


class Response(Struct, frozen=True):
    text: str = ""
    usage: Usage | None = Usage()  # None if the call may have been charged an unknown amount
    fault: Fault | None = None
    error: str = ""
    cost_usd: float | None = None  # if the transport knows better than the price list
    retry_after_seconds: float | None = None


TIMED_OUT = Response(usage=None, fault="slow", error="the reply took longer than call_timeout_seconds")


class Transport(Protocol):
    """A way to reach a model."""

    def most_usage(self, request: Request) -> Usage:
        """Return the most tokens that sending the request can use."""

    def send(self, request: Request) -> Response:
        """Send the request once. A failure is returned as a response, not raised."""
