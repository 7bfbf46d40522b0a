"""A Messages API on loopback that answers from a folder, where a person or a model leaves the answers.

A request is written to `<key>.request.md`, and waits until `<key>.json` is there. The key is a hash of the
request, so an answer serves every later replay that asks the same.
"""

import hashlib
import json
import threading
import time
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, folder: Path, *arguments: Any) -> None:
        self.folder = folder
        super().__init__(*arguments)

    def do_POST(self) -> None:
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        parts = {
            "System": asked["system"][0]["text"],
            "Schema of the reply": json.dumps(asked["output_config"]["format"]["schema"]),
            "Request": asked["messages"][0]["content"],
        }
        request = "\n\n".join(f"=== {name} ===\n{text}" for name, text in parts.items())
        answer = self.folder / f"{hashlib.sha256(request.encode()).hexdigest()[:12]}.json"
        answer.with_suffix(".request.md").write_text(request, "utf-8")
        while not answer.exists():
            time.sleep(0.2)
        text = answer.read_text("utf-8")
        message = {
            "type": "message",
            "content": [{"type": "text", "text": text}],
            "stop_reason": "end_turn",
            "usage": {"input_tokens": len(request) // 4, "output_tokens": len(text) // 4},
        }
        self.send_response(200)  # the product also takes a whole message where it asked for a stream
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(message).encode())

    def log_message(self, *_: Any) -> None:
        """Keep the requests off the terminal."""


def serve(folder: Path) -> dict[str, str]:
    """Start the server, and return the environment that makes it the analyst."""
    folder.mkdir(parents=True, exist_ok=True)
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, folder))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return {
        "LEARNINGS_ANALYST": "claude-api",
        "LEARNINGS_DAILY_BUDGET_USD": "1000",
        "LEARNINGS_PARALLEL_CALLS": "16",
        "LEARNINGS_CALL_TIMEOUT_SECONDS": "3600",
        "ANTHROPIC_API_KEY": "made-up",
        "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}",
    }
