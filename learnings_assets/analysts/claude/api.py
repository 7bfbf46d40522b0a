"""The `claude-api` transport. The SDK never retries, so that every try is in the ledger."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property
from typing import Any, cast

import anthropic
import httpx2
from anthropic.types import Message
from msgspec.structs import replace

from learnings_assets.analysts.claude.clients import client_for
from learnings_assets.analysts.claude.faults import account_fault, may_pass, rejection
from learnings_assets.analysts.claude.transport import CUT_OFF, TIMED_OUT, Request, Response, Usage
from learnings_assets.domain.errors import HaltedError
from learnings_assets.settings import Settings

_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
# In a batch or a stream, an error comes with its type alone.
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
}
_LONG_REPLY_TOKENS = 6000  # these take minutes, and networks drop a connection that is idle for so long
_STOPS = {"max_tokens": CUT_OFF, "model_context_window_exceeded": CUT_OFF}


class Api:
    """Sends requests to the Anthropic API, one at a time or as a batch."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    @cached_property
    def _client(self) -> anthropic.Anthropic:
        return cast(anthropic.Anthropic, client_for(self._settings))  # the others have its `messages`

    def most_usage(self, request: Request) -> Usage:
        _ = self._client  # with no key, stop before anything is recorded
        return Usage(cache_write_tokens=request.byte_count, output_tokens=request.max_tokens)

    def send(self, request: Request) -> Response:
        try:
            if request.max_tokens > _LONG_REPLY_TOKENS:
                return self._stream(request)
            return _read_message(self._client.messages.create(**_parameters(request)))
        except (anthropic.APIError, httpx2.HTTPError) as error:
            return _error_response(error)
        except (ValueError, TypeError, LookupError, AttributeError):
            return _read_message(None)

    def _stream(self, request: Request) -> Response:
        deadline, has_begun = time.monotonic() + self._settings.call_timeout_seconds, False
        with self._client.messages.stream(**_parameters(request)) as stream:
            response = stream.response
            response.stream = _Until(deadline, response.stream)
            if "stream" not in response.headers.get("content-type", ""):  # a gateway may not stream
                return _read_message(Message.construct(**json.loads(response.read())))
            try:
                for event in stream:
                    has_begun |= event.type == "message_start"
            except anthropic.APIStatusError as error:
                return replace(_error_response(error), usage=None if has_begun else Usage())
            if has_begun and stream.current_message_snapshot.stop_reason:
                return _read_message(stream.current_message_snapshot)
        return Response(usage=None, fault="busy", error="the API broke off its reply")

    def submit(self, requests: Mapping[str, Request]) -> str | Response:
        """Submit a batch and return its id, or a failed response.

        If that response has no usage, the batch may have been accepted all the same.
        """
        entries: Any = [
            {"custom_id": name, "params": _parameters(request)} for name, request in requests.items()
        ]
        try:
            return self._client.messages.batches.create(requests=entries).id
        except anthropic.APIStatusError as error:
            # A proxy can time out on a batch that the API goes on to accept.
            is_unsure = error.status_code == 408 or error.status_code >= 500
            return replace(_error_response(error), usage=None) if is_unsure else _error_response(error)
        except anthropic.APIError as error:
            return _error_response(error)
        except (ValueError, AttributeError):
            return _read_message(None)

    def batches_since(self, moment: datetime, request_count: int) -> list[str]:
        """Return the ids of the batches created since `moment` that hold `request_count` requests."""
        found = []
        with _reading_batches():
            for batch in self._client.messages.batches.list(limit=100):  # newest first
                if batch.created_at < moment:
                    break
                if sum(batch.request_counts.model_dump().values()) == request_count:
                    found.append(batch.id)
        return found

    def results(self, batch_id: str) -> dict[str, Response] | None:
        """Return a batch's responses by custom id: None while it is running, and empty if it is gone."""
        batches = self._client.messages.batches
        with _reading_batches(), suppress(anthropic.NotFoundError):
            if batches.retrieve(batch_id).processing_status != "ended":
                return None
            return {entry.custom_id: _read_batch_result(entry.result) for entry in batches.results(batch_id)}
        return {}


class _Until(httpx2.SyncByteStream):
    """Gives up a body at a deadline. The SDK's timeout is for each read, so pings put it off forever."""

    def __init__(self, deadline: float, body: Any) -> None:
        self._deadline, self._body = deadline, body

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._body:
            if time.monotonic() > self._deadline:
                raise httpx2.ReadTimeout("the deadline has passed")
            yield chunk

    def close(self) -> None:
        self._body.close()


@contextmanager
def _reading_batches() -> Iterator[None]:
    """Turn the SDK's errors into `HaltedError` or `ConnectionError`."""
    try:
        yield
    except anthropic.APIError as error:
        failure = _error_response(error)
        raise (HaltedError if failure.fault == "halt" else ConnectionError)(failure.error) from None
    except (anthropic.AnthropicError, httpx2.HTTPError, ValueError, AttributeError) as error:
        raise ConnectionError(f"the API's answer cannot be read ({type(error).__name__})") from None


def _parameters(request: Request) -> dict[str, Any]:
    prompt = request.prompt
    return {
        "model": request.model,
        "max_tokens": request.max_tokens,
        "system": [{"type": "text", "text": prompt.system, "cache_control": {"type": "ephemeral"}}],
        "messages": [{"role": "user", "content": request.text}],
        "output_config": {
            "format": {"type": "json_schema", "schema": anthropic.transform_schema(prompt.schema)}
        },
    }


def _read_message(message: object) -> Response:
    # The SDK validates nothing, and hands a gateway's HTML on as a string.
    if not isinstance(message, Message) or not isinstance(message.content, list):
        return Response(usage=None, fault="unusable", error="the answer is not a message of the API")
    counts = [getattr(message.usage, name, None) for name in _COUNTS]
    # A gateway that counts nothing would otherwise never use up the budget.
    usage = Usage(*(count or 0 for count in counts)) if any(counts) else None
    if message.stop_reason == "refusal":
        return Response(usage=usage, fault="refused", error="the model refused")
    if message.stop_reason != "end_turn":
        error = _STOPS.get(str(message.stop_reason), f"the reply ended with {message.stop_reason}")
        return Response(usage=usage, fault="unusable", error=error)
    return Response(
        next((block.text for block in reversed(message.content) if block.type == "text"), ""), usage
    )


def _read_batch_result(result: Any) -> Response:
    if result.type == "succeeded":
        return _read_message(result.message)
    if result.type == "canceled":
        return Response(fault="halt", error="the batch was cancelled")
    if result.type != "errored":
        return Response(fault="busy", error=f"the batch {result.type}")
    error = result.error.error
    return _status_response(_STATUSES.get(error.type, 500), str(error.message).rstrip("."))


def _error_response(error: anthropic.APIError | httpx2.HTTPError) -> Response:
    if not isinstance(error, anthropic.APIStatusError):
        cause = error.__cause__ if isinstance(error, anthropic.APIError) else error
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.UnsupportedProtocol):
            return Response(fault="busy", error=f"the API cannot be reached ({cause})")
        if isinstance(cause, httpx2.ReadTimeout):
            return TIMED_OUT
        return Response(usage=None, fault="busy", error=f"the API did not answer ({str(error).rstrip('.')})")
    kind, said, wait = "", f"status {error.status_code}", None
    with suppress(AttributeError, TypeError, KeyError):
        body: Any = error.body
        told = body.get("error", body)  # Bedrock's is not wrapped
        said = str(told["message"]).rstrip(".")
        kind = str(told["type"])
    with suppress(KeyError, ValueError):
        wait = float(error.response.headers["retry-after"])
    if kind == "timeout_error":
        return replace(TIMED_OUT, error=f"the API timed out ({said})")
    status = _STATUSES.get(kind, 500) if error.response.is_success else error.status_code
    return replace(_status_response(status, said), retry_after_seconds=wait)


def _status_response(status: int, said: str) -> Response:
    if halt := account_fault(status, said):
        return halt
    if may_pass(status):
        return Response(fault="busy", error=f"the API answered {status} ({said})")
    return rejection(status, said)
