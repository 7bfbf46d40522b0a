"""Message Batches, for summaries. A request is in the ledger before it is sent, so it is never sent twice."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import UTC, timedelta
from typing import TYPE_CHECKING

from msgspec.structs import replace

from learnings_assets.analysts.claude.accounts import Accounts
from learnings_assets.analysts.claude.transport import Request, Response
from learnings_assets.domain.errors import BatchedError, HaltedError
from learnings_assets.domain.ledger import Call

if TYPE_CHECKING:
    from learnings_assets.analysts.claude.api import Api

MAX_BYTES = 100 * 2**20  # of one batch. The API takes 256 MB
_CLOCK_SKEW = timedelta(hours=1)
_WAITING = "Some sessions are in a batch. A later run takes in its results."


class Batches:
    """Gathers summary requests into a batch, submits it, and collects the results of earlier ones."""

    def __init__(self, api: Callable[[], "Api"], accounts: Accounts, outstanding: Iterable[Call]) -> None:
        self.api, self.accounts = api, accounts
        self.outstanding = {call.subject: call for call in outstanding}
        self.is_gathering = False
        self.missed: dict[str, Response] = {}  # by subject: collected results that were failures
        self._gathered: dict[str, Request] = {}  # by subject
        self._byte_count = 0
        self._lock = threading.Lock()

    def intercept(self, request: Request) -> None:
        """Raise `BatchedError` if the request belongs in a batch, adding it if there is room.

        Return normally only if it is to be sent directly.
        """
        if request.judgement != "summarize" or not (self.is_gathering or request.subject in self.outstanding):
            return
        with self._lock:
            if request.subject not in self.outstanding and self._byte_count < MAX_BYTES:
                most = self.api().most_usage(request)
                self.outstanding[request.subject] = self.accounts.open(request, most, is_batched=True)
                self._gathered[request.subject] = request
                self._byte_count += request.byte_count
        raise BatchedError(_WAITING)

    def submit(self) -> None:
        """Record the gathered requests in the ledger, then submit them as one batch."""
        gathered, self._gathered = self._gathered, {}
        if not (calls := [self.outstanding[subject] for subject in gathered]):
            return
        self.accounts.record(calls)
        made = self.api().submit({call.call_id: gathered[call.subject] for call in calls})
        if isinstance(made, str):
            self.accounts.record(replace(call, batch_id=made) for call in calls)
            return
        if made.usage:  # otherwise it may have been accepted, and is looked for next time
            self._close(calls, {}, replace(made, fault="busy"))
        raise HaltedError(f"The batch could not be submitted: {made.error.rstrip('.')}. Run this again.")

    def collect(self, warn: Callable[[str], None]) -> None:
        """Collect the results of the batches that have ended, without waiting for the others."""
        awaited = list(self.outstanding.values())
        try:
            self._collect()
        finally:
            for call in (call for call in awaited if call.subject in self.missed):
                strikes, error = self.accounts.strikes(call), self.missed[call.subject].error
                parked = ", and it is parked" if strikes.is_parked else ""
                warn(f"A batch gave no summary of {call.subject}: {error}{parked}.")

    def _collect(self) -> None:
        batches = defaultdict(list)
        for call in self.outstanding.values():
            batches[call.batch_id or call.at].append(call)
        for calls in batches.values():
            if not calls[0].batch_id:
                self._recover(calls)
            elif (results := self.api().results(calls[0].batch_id)) is not None:
                self._close(calls, results, Response(usage=None, fault="busy", error="its batch is gone"))

    def _recover(self, calls: list[Call]) -> None:
        """Find a batch whose id was not recorded, because the process was killed just after submitting it.

        Only a batch's results show that it is ours.
        """
        assert calls[0].at
        since = calls[0].at.replace(tzinfo=UTC) - _CLOCK_SKEW  # the database gives UTC without saying so
        is_undecided = False
        for batch_id in self.api().batches_since(since, len(calls)):
            results = self.api().results(batch_id)
            is_undecided |= results is None
            if results and calls[0].call_id in results:
                found = [replace(call, batch_id=batch_id) for call in calls]
                return self._close(
                    found, results, Response(usage=None, fault="busy", error="it has no result")
                )
        if not is_undecided:
            self._close(calls, {}, Response(fault="busy", error="its batch was never submitted"))
        return None

    def _close(self, calls: list[Call], results: dict[str, Response], otherwise: Response) -> None:
        # Answers go first, since they show that a rejection is not about the whole account.
        for call in sorted(calls, key=lambda call: bool(results.get(call.call_id, otherwise).fault)):
            response = results.get(call.call_id, otherwise)
            if response.fault == "rejected" and call.model not in self.accounts.answering_models:
                response = replace(response, fault="halt")
            response = self.accounts.close(call, response)
            if response.fault:
                self.missed[call.subject] = replace(response, error=response.error.rstrip("."))
            del self.outstanding[call.subject]
