"""Gets a valid reply to a request, or says why not. Every try is within the budget, and tries are bounded."""

import threading
import time
from collections.abc import Callable
from contextlib import nullcontext

from msgspec.structs import replace

from learnings_assets.analysts.claude.accounts import MAX_STRIKES, Accounts
from learnings_assets.analysts.claude.batches import Batches
from learnings_assets.analysts.claude.transport import CUT_OFF, Request, Response, Transport
from learnings_assets.domain.errors import BadReplyError, HaltedError, LearningsError, ParkedError

TRIES_WHEN_BUSY = 3
LONGEST_WAIT_SECONDS = 60
# Halt after this many failed subjects in a row, since going on would only cost time or money.
_HALTING_STREAKS = {"busy": 3, "slow": 3, "rejected": 3, "unusable": 10}
_REMEDIES = {
    "slow": " Check the network, or raise call_timeout_seconds.",
    "rejected": " Check the account, the models and ANTHROPIC_BASE_URL.",
}


class Caller:
    """Sends requests with retries, parks subjects that keep failing, and halts when no call can succeed."""

    def __init__(
        self, transport: Callable[[], Transport], accounts: Accounts, batches: Batches | None = None
    ) -> None:
        self.transport, self.accounts, self.batches = transport, accounts, batches
        self.is_retrying_parked = False
        self._halt: HaltedError | None = None
        self._given_up: dict[tuple[str, str], LearningsError] = {}
        self._streak: list[str] = []
        self._is_proven = False
        self._alone = threading.Lock()

    @property
    def can_summarize(self) -> bool:
        return not self._halt and "summarize" not in self.accounts.budget.closed

    def raise_if_halted(self) -> None:
        if self._halt:
            raise self._halt

    def stop(self, reason: HaltedError | None = None) -> None:
        """Make every later call raise `HaltedError`."""
        self._halt = reason or HaltedError("It was interrupted.")

    def ask(self, request: Request) -> bytes:
        """Return the stored reply to a request, or call the model.

        A subject that has failed is not tried again in the same run.
        """
        if kept := self.accounts.replies.get(request.subject, request.key):
            return kept
        if error := self._given_up.get((request.judgement, request.subject)):
            raise error
        try:
            return self._answer(request)
        except (BadReplyError, ParkedError) as error:
            self._given_up[request.judgement, request.subject] = error
            raise
        except HaltedError as error:
            self._halt = error
            raise

    def _answer(self, request: Request) -> bytes:
        strikes = self.accounts.strikes(request)
        if strikes.is_parked and not self.is_retrying_parked:
            raise _parked(strikes.error)
        self.raise_if_halted()
        if self.batches:
            self.batches.intercept(self._enlarged_if_cut_off(request))
        response = self._retry_while_busy(lambda: self._send(self._enlarged_if_cut_off(request)))
        if response.fault == "unusable" and not self.accounts.strikes(request).is_parked:
            response = self._retry_while_busy(lambda: self._send(self._enlarged_if_cut_off(request)))
        if not response.fault:
            self._streak.clear()
            return response.text.encode()
        self._streak.append(response.fault)
        if self._streak.count(response.fault) >= _HALTING_STREAKS.get(response.fault, float("inf")):
            remedy = _REMEDIES.get(response.fault, "")
            raise HaltedError(
                f"The analyst was stopped, since call after call failed: {response.error}.{remedy}"
            )
        if self.accounts.strikes(request).is_parked:
            raise _parked(response.error)
        raise BadReplyError(f"{response.error}; the next run tries again")

    def _enlarged_if_cut_off(self, request: Request) -> Request:
        """Triple the request's output limit if the last reply on its subject was cut off."""
        is_cramped = self.accounts.strikes(request).error == CUT_OFF
        return replace(request, max_tokens=request.max_tokens * 3) if is_cramped else request

    def _retry_while_busy(self, send: Callable[[], Response]) -> Response:
        for tries in range(1, TRIES_WHEN_BUSY):
            response = send()
            if response.fault != "busy" or response.usage is None:  # the latter may have been charged
                return response
            wait = 2**tries / 2 if response.retry_after_seconds is None else response.retry_after_seconds
            if wait > LONGEST_WAIT_SECONDS:
                raise HaltedError(
                    f"A rate limit holds for {wait / 60:.0f} minutes: {response.error}. Run again then."
                )
            time.sleep(max(0, wait))
        return send()

    def _send(self, request: Request) -> Response:
        """Make a call, one at a time until the first is answered.

        That way a bad key is tried once, and the prompt cache is filled once.
        """
        with nullcontext() if self._is_proven else self._alone:
            if not self._is_proven:
                return self._call(request)
        return self._call(request)

    def _call(self, request: Request) -> Response:
        self.raise_if_halted()
        call = self.accounts.open(request, self.transport().most_usage(request))
        response = Response(usage=None, fault="busy", error="it was interrupted")
        try:
            self.accounts.record([call])
            response = self.transport().send(request)
        finally:
            response = self.accounts.close(call, response)
        if response.fault == "halt":
            self._halt = HaltedError(response.error)
            raise self._halt
        self._is_proven |= response.fault not in ("busy", "slow", "rejected")
        return response


def _parked(error: str) -> ParkedError:
    return ParkedError(f"{error}, and it is parked after {MAX_STRIKES} tries")
