"""The real webserver, asked through the GraphQL calls that its pages make."""

import json
import os
import signal
import socket
import subprocess
import urllib.request
from contextlib import contextmanager

from tests.defs.records import ASSETS
from tests.world import until

_LAUNCHED = "__typename ... on LaunchRunSuccess { run { runId } } ... on PythonError { message }"
_LAUNCH = f"mutation($run: ExecutionParams!) {{ launchRun(executionParams: $run) {{ {_LAUNCHED} }} }}"
_AGAIN = f"""mutation($run: ReexecutionParams!) {{
  launchRunReexecution(reexecutionParams: $run) {{ {_LAUNCHED} }} }}"""
_BACKFILL = """mutation($backfill: LaunchBackfillParams!) {
  launchPartitionBackfill(backfillParams: $backfill) {
  __typename ... on LaunchBackfillSuccess { backfillId } ... on PythonError { message } } }"""
_BACKFILL_STATUS = """query($id: String!) { partitionBackfillOrError(backfillId: $id) {
  ... on PartitionBackfill { status } } }"""
_RUNS = """{ runsOrError { ... on Runs { results {
  runId jobName status assetSelection { path } tags { key value } } } } }"""
_NODES = "{ assetNodes { assetKey { path } partitionKeys } }"
_COLOURS = """query($asset: String!) { assetNodeOrError(assetKey: {path: [$asset]}) { ... on AssetNode {
  partitionKeys
  assetPartitionStatuses { ... on TimePartitionStatuses { ranges { startKey endKey status } } } } } }"""


class Server:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"

    def ask(self, query, **variables):
        body = json.dumps({"query": query, "variables": variables}).encode()
        request = urllib.request.Request(f"{self.url}/graphql", body, {"Content-Type": "application/json"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return next(iter(json.load(reply)["data"].values()))

    def partitions(self):
        try:
            return {node["assetKey"]["path"][0]: node["partitionKeys"] for node in self.ask(_NODES)}
        except OSError:
            return {}

    def colours(self, asset):
        """By partition. One that is missing is left out."""
        node = self.ask(_COLOURS, asset=asset)
        return {
            key: {"MATERIALIZED": "green", "FAILED": "red", "MATERIALIZING": "blue"}[span["status"]]
            for span in node["assetPartitionStatuses"]["ranges"]
            for key in node["partitionKeys"]
            if span["startKey"] <= key <= span["endKey"]
        }

    def runs(self):
        return self.ask(_RUNS)["results"]

    def finished(self, **wanted):
        def status():
            matching = [run for run in self.runs() if run.items() >= wanted.items()]
            return next((run for run in matching if run["status"] in ("SUCCESS", "FAILURE")), None)

        return until(status, f"the run {wanted}")

    def materialize(self, asset, partition=None):
        selector = {
            "repositoryLocationName": "learnings",
            "repositoryName": "__repository__",
            "jobName": "__ASSET_JOB",
            "assetSelection": [{"path": [asset]}],
        }
        tags = [{"key": "dagster/partition", "value": partition}] if partition else []
        return self._status(
            self.ask(_LAUNCH, run={"selector": selector, "executionMetadata": {"tags": tags}})
        )

    def reexecute(self, run, strategy):
        return self._status(self.ask(_AGAIN, run={"parentRunId": run["runId"], "strategy": strategy}))

    def _status(self, launched):
        assert "run" in launched, launched
        return self.finished(runId=launched["run"]["runId"])["status"]

    def backfill(self, ranges):
        """`ranges` has each asset's first and last partition. Returns how the backfill ended."""
        chosen = [
            {"assetKey": {"path": [asset]}, "partitions": {"range": {"start": start, "end": end}}}
            for asset, (start, end) in ranges.items()
        ]
        launched = self.ask(_BACKFILL, backfill={"partitionsByAssets": chosen})
        assert "backfillId" in launched, launched

        def ended():
            status = self.ask(_BACKFILL_STATUS, id=launched["backfillId"])["status"]
            return status if status.startswith(("COMPLETED", "FAILED", "CANCELED")) else None

        return until(ended, "the backfill", 400)


def is_running(group):
    try:
        os.killpg(group, 0)
    except ProcessLookupError:
        return False
    states = subprocess.run(
        ["ps", "-A", "-o", "pgid=,stat="], capture_output=True, text=True
    ).stdout.splitlines()
    return any(line.split()[0] == str(group) and not line.split()[1].startswith("Z") for line in states)


@contextmanager
def serving(*command, **options):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # A background job ignores SIGINT and hands that on, and Dagster ends its processes with it.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen([*command, "--port", str(port)], start_new_session=True, **options)
    signal.signal(signal.SIGINT, before)
    try:
        server = Server(port)
        until(lambda: process.poll() is not None or server.partitions(), "the webserver")
        assert set(server.partitions()) == ASSETS
        yield server
        process.terminate()
        process.wait(90)
        until(lambda: not is_running(process.pid), "every process to end", 60)
    finally:
        if is_running(process.pid):
            os.killpg(process.pid, 9)
        process.wait()
