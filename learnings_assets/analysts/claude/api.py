"""The `claude-api` transport. The SDK never retries, so that every try is in the ledger."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property
from typing import Any

import anthropic
import httpx2
from anthropic.types import Message
from msgspec.structs import replace

from learnings_assets.analysts.claude.keys import api_key
from learnings_assets.analysts.claude.transport import (
    CUT_OFF,
    Request,
    Response,
    Usage,
    mentions_account_limit,
)
from learnings_assets.domain.errors import HaltedError

_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
_HALTING_ERRORS = ("authentication_error", "permission_error", "billing_error", "not_found_error")
_STOPS = {"max_tokens": CUT_OFF, "model_context_window_exceeded": CUT_OFF}


class Api:
    """Sends requests to the Anthropic API, one at a time or as a batch."""

    def __init__(self, timeout_seconds: int, key_command: str) -> None:
        self.timeout_seconds, self.key_command = timeout_seconds, key_command

    @cached_property
    def _client(self) -> anthropic.Anthropic:
        # Pass the key explicitly, or the SDK would look for other credentials.
        key = api_key(self.key_command)
        try:
            return anthropic.Anthropic(api_key=key, max_retries=0, timeout=self.timeout_seconds)
        except httpx2.InvalidURL:
            raise HaltedError("The API's address cannot be read. Correct ANTHROPIC_BASE_URL.") from None

    def most_usage(self, request: Request) -> Usage:
        _ = self._client  # with no key, stop before anything is recorded
        return Usage(cache_write_tokens=request.byte_count, output_tokens=request.max_tokens)

    def send(self, request: Request) -> Response:
        try:
            return _read_message(self._client.messages.create(**_parameters(request)))
        except anthropic.APIError as error:
            return _error_response(error)
        except ValueError:
            return _read_message(None)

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
    kind, said = result.error.error.type, str(result.error.error.message).rstrip(".")
    if kind in _HALTING_ERRORS or mentions_account_limit(said):
        return Response(fault="halt", error=f"the API would not serve the batch ({said})")
    if kind in ("invalid_request_error", "request_too_large"):
        return Response(fault="unusable", error=f"the API rejected the request ({said})")
    return Response(fault="busy", error=f"the API failed in the batch ({said})")  # no fault of the session's


def _error_response(error: anthropic.APIError) -> Response:
    if not isinstance(error, anthropic.APIStatusError):
        if isinstance(
            error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.UnsupportedProtocol
        ):
            return Response(fault="busy", error=f"the API cannot be reached ({error.__cause__})")
        return Response(
            usage=None, fault="busy", error=f"the API did not answer ({error.message.rstrip('.')})"
        )
    status, said = error.status_code, "no reason given"
    with suppress(TypeError, KeyError):
        said = str(error.body["error"]["message"]).rstrip(".")  # type: ignore[index]
    if status in (401, 403):
        return Response(fault="halt", error=f"The API rejected the key ({said}). Check ANTHROPIC_API_KEY.")
    if status == 404:
        return Response(
            fault="halt", error=f"The API answered 404 ({said}). Check the models and ANTHROPIC_BASE_URL."
        )
    if status == 402 or mentions_account_limit(said):
        return Response(
            fault="halt", error=f"The API account has reached a usage limit ({said}). Raise it, or wait."
        )
    if status in (408, 409, 429) or status >= 500:
        wait = None
        with suppress(KeyError, ValueError):
            wait = float(error.response.headers["retry-after"])
        return Response(fault="busy", error=f"the API answered {status} ({said})", retry_after_seconds=wait)
    return Response(fault="unusable", error=f"the API rejected the request ({said})")
