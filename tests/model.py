"""A scripted Messages API on loopback, for the real SDK and the real `claude` program."""

import base64
import json
import re
import threading
import time
import zlib
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DOLLARS_A_MILLION = {"sonnet": (2, 10), "haiku": (0.1, 0.5), "opus": (4, 20)}  # in and out
RATES = {"input_tokens": 1, "cache_creation_input_tokens": 1.25, "cache_read_input_tokens": 0.1}
JUDGEMENTS = {
    "overview": "summarize",
    "verdicts": "triage",
    "matches": "match",
    "themes": "patterns",
    "paragraphs": "narrate",
    "classes": "classify",
}


@dataclass
class Text:
    """An answer that is not the JSON that was asked for."""

    text: str
    stop_reason: str = "end_turn"


@dataclass
class Http:
    status: int
    body: str = ""
    headers: dict = field(default_factory=dict)


EXPIRED, CANCELED = Http(0), Http(0)  # in a batch
PINGS = Http(200, "event: ping\ndata: {}\n\n", {"content-type": "text/event-stream"})  # without end


def error(status, kind, message, **headers):
    body = json.dumps({"type": "error", "error": {"type": kind, "message": message}})
    return Http(status, body, {name.replace("_", "-"): value for name, value in headers.items()})


class Asked:
    """One request, as the model would see it."""

    def __init__(self, body, headers, is_batched=False):
        self.body, self.headers, self.is_batched = body, headers, is_batched
        self.size = len(json.dumps(body, ensure_ascii=False).encode())
        self.tool = next(iter(body.get("tools") or []), None)
        wanted = self.tool["input_schema"] if self.tool else body.get("output_config", {}).get("format", {})
        fields = wanted.get("schema", wanted).get("properties", ())
        self.judgement = next((JUDGEMENTS[key] for key in fields if key in JUDGEMENTS), "chat")
        content = body["messages"][0]["content"]
        self.prompt = content if isinstance(content, str) else "\n".join(block["text"] for block in content)

    @property
    def session(self):
        return re.search(r"(?m)^\[\d+\] user: Explain (\S+)", self.prompt)[1]

    def cite(self, quote):
        """A citation of the first numbered entry that holds these words."""
        entries = re.findall(r"(?ms)^\[(\d+)\] (.*?)(?=^\[\d+\] |^</)", self.prompt)
        return {"entry": next(int(number) for number, text in entries if quote in text), "quote": quote}

    def ids(self, words="", prefix=""):
        """The ids of the listed lines that hold these words."""
        return [
            name
            for name, line in re.findall(rf"(?m)^\[({prefix or '[a-z]'}\d+)\] (.*)", self.prompt)
            if words in line
        ]


def item(kind, text, *evidence, **fields):
    blank = {"details": [], "topic": "", "category": None, "is_resolved": None, "replaces": None}
    return (
        blank
        | {"kind": kind, "text": text, "evidence": list(evidence), "author": "agent", "confidence": "high"}
        | fields
    )


def summary(*items, overview="Did the work.", **fields):
    experience = {"goal": "Get it done.", "strategy": "Directly.", "steps": ["Did it."], "outcome": "success"}
    return {"items": list(items), "tickets": [], "experience": experience, "overview": overview} | fields


def verdicts(asked, worth=5, links=()):
    judged = [
        {"id": name, "title": None, "worth": worth, "reason": "it matters", "is_remembered": True}
        for name in asked.ids(prefix="n")
    ]
    return {
        "verdicts": judged,
        "links": [{"item": a, "relation": relation, "target": b} for a, relation, b in links],
        "settled": [],
    }


def plausible(asked):
    """A valid answer to any request: a session's last reply is a loose end if it starts with TODO."""
    match asked.judgement:
        case "chat":  # a session of the real client's
            return Text("It is simple.")
        case "summarize":
            left = re.findall(r"(?m)^\[\d+\] agent: TODO (.+)", asked.prompt)
            return summary(*(item("incomplete", text, asked.cite(text)) for text in left))
        case "triage":
            return verdicts(asked)
        case "match":
            return {"matches": [{"id": name, "ticket": None} for name in asked.ids(prefix="n")]}
        case "patterns":
            return {"themes": []}
        case "narrate":
            return {"paragraphs": ["Work went on."], "outcomes": [], "decisions": asked.ids(prefix="d")}
    classes = [
        {"id": name, "intent": "unknown", "domain": "unknown", "confidence": "low"} for name in asked.ids()
    ]
    return {"classes": classes}


class Model:
    """`answers` holds a function of an `Asked` for each judgement. None leaves it to `plausible`."""

    def __init__(self):
        self.asked, self.answers, self.batches = [], {}, {}
        self.usage = lambda asked: {"input_tokens": asked.size // 4, "output_tokens": 300}
        self.billed = []  # each as a model's name and its usage
        self.billed_usd = 0  # reckoned apart from the product's price list
        self.are_batches_ready = True
        self.before_batch = lambda: None  # an `Http` from either of these is what the client is told
        self.on_batch = lambda: None  # called once a batch is accepted, before the client hears of it
        self.most_at_once = self._at_once = 0
        self._lock = threading.Lock()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.model = self
        self.server.handle_error = lambda *_: None  # a client that was killed
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        self.errors = []
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def of(self, judgement):
        return [asked for asked in self.asked if asked.judgement == judgement]

    def sessions(self):
        """The session of each request for a summary, of those that `World.chat` made."""
        return [asked.session for asked in self.of("summarize")]

    def message(self, asked):
        with self._lock:
            self.asked.append(asked)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            answer = self.answers.get(asked.judgement, plausible)(asked) or plausible(asked)
        except Exception as failure:
            self.errors.append(failure)
            raise
        finally:
            with self._lock:
                self._at_once -= 1
        if isinstance(answer, Http):
            return answer
        if isinstance(answer, Text):
            content, stop = [{"type": "text", "text": answer.text}] if answer.text else [], answer.stop_reason
        elif asked.tool:
            content = [
                {
                    "type": "tool_use",
                    "id": f"toolu_{len(self.asked)}",
                    "name": asked.tool["name"],
                    "input": answer,
                }
            ]
            stop = "tool_use"
        else:
            thought = {"type": "thinking", "thinking": "", "signature": "x"}
            content, stop = [thought, {"type": "text", "text": json.dumps(answer)}], "end_turn"
        usage = self.usage(asked)
        with self._lock:
            self.billed.append((asked.body["model"], usage))
            self.billed_usd += _cost_usd(asked, usage)
        head = {
            "id": f"msg_{len(self.asked)}",
            "type": "message",
            "role": "assistant",
            "model": asked.body["model"],
        }
        return head | {"content": content, "stop_reason": stop, "stop_sequence": None, "usage": usage}

    def batch(self, batch_id):
        created, results = self.batches[batch_id]
        counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
        return {
            "id": batch_id,
            "type": "message_batch",
            "created_at": created,
            "expires_at": created,
            "processing_status": "ended" if self.are_batches_ready else "in_progress",
            "request_counts": counts
            | {"succeeded" if self.are_batches_ready else "processing": len(results)},
            "results_url": f"{self.url}/v1/messages/batches/{batch_id}/results"
            if self.are_batches_ready
            else None,
        }

    def accept(self, requests, headers):
        if refusal := self.before_batch():
            return refusal
        results = []
        for request in reversed(requests):  # results come in any order
            answer = self.message(Asked(request["params"], headers, is_batched=True))
            result = {"type": "succeeded", "message": answer}
            if isinstance(answer, Http):
                result = (
                    {"type": "errored", "error": json.loads(answer.body)}
                    if answer.body
                    else {"type": "canceled" if answer is CANCELED else "expired"}
                )
            results.append({"custom_id": request["custom_id"], "result": result})
        batch_id = f"msgbatch_{len(self.batches)}"
        self.batches[batch_id] = datetime.now(UTC).isoformat(), results
        return self.on_batch() or self.batch(batch_id)


def _cost_usd(asked, usage):
    prices = (price for family, price in DOLLARS_A_MILLION.items() if family in asked.body["model"])
    price_in, price_out = next(prices, (0, 0))
    sent = sum(rate * usage.get(name, 0) for name, rate in RATES.items())
    return (sent * price_in + usage.get("output_tokens", 0) * price_out) / (2e6 if asked.is_batched else 1e6)


def _streamed(message):
    events = [{"type": "message_start", "message": message | {"content": [], "stop_reason": None}}]
    for index, block in enumerate(message["content"]):
        if block["type"] == "tool_use":
            start, delta = (
                block | {"input": {}},
                {"type": "input_json_delta", "partial_json": json.dumps(block["input"])},
            )
        elif block["type"] == "thinking":
            start, delta = block, {"type": "signature_delta", "signature": block["signature"]}
        else:
            start, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
        events += [
            {"type": "content_block_start", "index": index, "content_block": start},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    events += [
        {"type": "message_delta", "delta": ending, "usage": message["usage"]},
        {"type": "message_stop"},
    ]
    return stream(*events)


def stream(*events):
    body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Http(200, body, {"content-type": "text/event-stream"})


def _framed(streamed):
    """The same events, as Bedrock sends them."""

    def checked(content):
        return content + zlib.crc32(content).to_bytes(4)

    named = ((b":message-type", b"event"), (b":event-type", b"chunk"))
    head = b"".join(
        bytes([len(name)]) + name + b"\7" + len(value).to_bytes(2) + value for name, value in named
    )
    frames = b""
    for event in re.findall(r"(?m)^data: (.*)", streamed.body):
        payload = json.dumps({"bytes": base64.b64encode(event.encode()).decode()}).encode()
        frames += checked(
            checked((16 + len(head + payload)).to_bytes(4) + len(head).to_bytes(4)) + head + payload
        )
    return Http(200, frames, {"content-type": "application/vnd.amazon.eventstream"})


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send(self, answer):
        answer = answer if isinstance(answer, Http) else Http(200, json.dumps(answer))
        self.send_response(answer.status)
        for name, value in ({"content-type": "application/json"} | answer.headers).items():
            self.send_header(name, value)
        if answer is PINGS:
            self.end_headers()
            while True:  # until the client hangs up
                self.wfile.write(answer.body.encode())
                time.sleep(0.05)
        content = answer.body if isinstance(answer.body, bytes) else answer.body.encode()
        self.send_header("content-length", len(content))
        self.end_headers()
        self.wfile.write(content)

    def do_POST(self):
        model, path = self.server.model, self.path.partition("?")[0]
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        if path == "/v1/messages/batches":
            self.send(model.accept(body["requests"], headers))
        elif bedrock := re.fullmatch(r"/model/(.+)/invoke(-with-response-stream)?", path):
            answer = model.message(Asked(body | {"model": bedrock[1]}, headers))
            self.send(_framed(_streamed(answer)) if bedrock[2] and not isinstance(answer, Http) else answer)
        elif (vertex := re.search(r"/models/(.+):\w+Predict", path)) or path == "/v1/messages":
            body |= {"model": vertex[1]} if vertex else {}
            answer = model.message(Asked(body, headers))
            self.send(_streamed(answer) if body.get("stream") and not isinstance(answer, Http) else answer)
        else:
            self.send(error(404, "not_found_error", path))

    def do_GET(self):
        model = self.server.model
        match self.path.partition("?")[0].removeprefix("/v1/messages/batches").split("/")[1:]:
            case []:
                self.send(
                    {"data": [model.batch(name) for name in reversed(model.batches)], "has_more": False}
                )
            case [name] if name in model.batches:
                self.send(model.batch(name))
            case [name, "results"]:
                lines = "".join(json.dumps(result) + "\n" for result in model.batches[name][1])
                self.send(Http(200, lines, {"content-type": "application/binary"}))
            case _:
                self.send(error(404, "not_found_error", self.path))
