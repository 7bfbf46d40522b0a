"""The Issues part of GitHub's REST API on loopback. The real `gh` reaches it as its HTTP proxy."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

HOST = "github.localhost"  # the one host that gh speaks plain HTTP to
PAGE = 2  # whatever is asked for, so that every listing has pages


class GitHub:
    def __init__(self):
        self.pulls = []
        self.issues, self.comments = [], {}
        self.refusal = lambda method, body: None  # a status, in place of doing it
        self.after = lambda method: None  # once it is done; a status, in place of the answer
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.hub = self
        self.server.handle_error = lambda *_: None  # a client that was killed
        proxy = f"http://127.0.0.1:{self.server.server_port}"
        proxies = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), proxy)
        self.environment = proxies | {"GH_HOST": HOST, "NO_PROXY": "127.0.0.1"}
        self.environment |= dict.fromkeys(("GH_TOKEN", "GH_ENTERPRISE_TOKEN"), "made-up")
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def add(self, title, labels=(), **fields):
        number = len(self.issues) + 1
        issue = {"number": number, "title": title, "state": "open", "body": None, "closed_at": None}
        issue |= {
            "html_url": f"http://{HOST}/me/app/issues/{number}",
            "labels": [{"name": n} for n in labels],
        }
        self.issues.append(issue | fields)
        self.comments[number] = []
        return self.issues[-1]

    def answer(self, method, steps, query, body):
        match method, steps:
            case "GET", []:
                return [
                    issue for issue in self.issues if query.get("state", "open") in ("all", issue["state"])
                ]
            case "POST", []:
                return self.add(**body)
            case "PATCH", [number]:
                self.issues[int(number) - 1].update(body, closed_at=None)
                return self.issues[int(number) - 1]
            case "GET", [number, "comments"]:
                return self.comments[int(number)]
            case "POST", [number, "comments"]:
                self.comments[int(number)].append(body)
                return body
        return None


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        hub, url = self.server.hub, urlsplit(self.path)
        query, body = dict(parse_qsl(url.query)), self.body()
        if url.path == "/repos/me/app/pulls":
            status, answer = None, hub.pulls
        else:
            status = hub.refusal(self.command, body) if url.path.startswith("/repos/me/app/issues") else 404
            answer = None if status else hub.answer(self.command, url.path.split("/")[5:], query, body)
            status = status or hub.after(self.command)
        self.send_response(status or 200)
        if isinstance(answer, list):
            page = int(query.get("page", 1))
            if len(answer) > page * PAGE:
                self.send_header("Link", f'<{self.path.partition("&page=")[0]}&page={page + 1}>; rel="next"')
            answer = answer[(page - 1) * PAGE : page * PAGE]
        content = json.dumps({"message": "It cannot be done"} if status else answer).encode()
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", len(content))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_PATCH = do_GET

    def body(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while self.headers.get("Transfer-Encoding") and (size := int(self.rfile.readline(), 16)):
            content += self.rfile.read(size + 2)[:-2]
        return json.loads(content or "null")
