"""The Issues part of GitHub's REST API on loopback. The real `gh` reaches it as its HTTP proxy."""

import json
import threading
from datetime import UTC, datetime
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

HOST = "github.localhost"  # the one host that gh speaks plain HTTP to


class GitHub:
    def __init__(self):
        self.pulls = []
        self.issues, self.comments = [], {}
        self.page_size = 2  # whatever is asked for, so that every listing has pages
        self.name, self.now = "me/app", datetime(2026, 3, 10, tzinfo=UTC)
        self.left = {}  # by number: "deleted" or "transferred"
        self.requests = []  # each as a method and an address
        self.refusal = lambda method, body: None  # a status, in place of doing it
        self.refusal_headers = {}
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
            "html_url": f"http://{HOST}/{self.name}/issues/{number}",
            "updated_at": self.stamp,
            "labels": [{"name": n} for n in labels],
        }
        self.issues.append(issue | fields)
        self.comments[number] = []
        return self.issues[-1]

    @property
    def stamp(self):
        return f"{self.now:%Y-%m-%dT%H:%M:%SZ}"

    def change(self, number, **fields):
        self.issues[number - 1].update(fields, updated_at=self.stamp)
        return self.issues[number - 1]

    def rename(self, name):
        for issue in self.issues:
            issue["html_url"] = issue["html_url"].replace(self.name, name)
        self.name = name

    def answer(self, method, steps, query, body):
        match method, steps:
            case "GET", []:
                return [
                    issue
                    for issue in self.issues
                    if query.get("state", "open") in ("all", issue["state"])
                    and issue["updated_at"] >= query.get("since", "")
                    and issue["number"] not in self.left
                ]
            case "GET", [number]:
                return self.issues[int(number) - 1]
            case "POST", []:
                return self.add(**body)
            case "PATCH", [number]:
                return self.change(int(number), **body, closed_at=None)
            case "GET", [number, "comments"]:
                return self.comments[int(number)]
            case "POST", [number, "comments"]:
                self.comments[int(number)].append(body)
                return body
        return None


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def date_time_string(self, *_):
        return format_datetime(self.server.hub.now, usegmt=True)

    def route(self, hub, path, query, body):
        """A status, its headers and an answer."""
        _, _, *name, kind = path.split("/")[: 4 if path.startswith("/repositories/") else 5]
        steps, moved = path.partition(f"/{kind}")[2].split("/")[1:], 301 if self.command == "GET" else 307
        if name == ["2"]:  # where issues are transferred to
            return 200, {}, hub.issues[int(steps[0]) - 1] | {"html_url": f"http://{HOST}/me/lib/issues/1"}
        if "/".join(name) not in ("1", hub.name):
            location = {"Location": self.path.replace("/repos/me/app/", "/repositories/1/")}
            return (moved, location, None) if name == ["me", "app"] else (404, {}, None)
        if kind == "pulls":
            return 200, {}, hub.pulls
        if steps and int(steps[0]) > len(hub.issues):
            return 404, {}, None
        if steps and (how := hub.left.get(int(steps[0]))):
            location = {"Location": f"http://api.{HOST}/repositories/2/issues/{'/'.join(steps)}"}
            return (410, {}, None) if how == "deleted" else (moved, location, None)
        if status := hub.refusal(self.command, body):
            return status, hub.refusal_headers, None
        answer = hub.answer(self.command, steps, query, body)
        return (status, {}, None) if (status := hub.after(self.command)) else (200, {}, answer)

    def do_GET(self):
        hub, url = self.server.hub, urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        hub.requests.append((self.command, self.path))
        status, headers, answer = self.route(hub, url.path, query, self.body())
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        if isinstance(answer, list):
            page, size = int(query.get("page", 1)), hub.page_size
            if len(answer) > page * size:
                self.send_header("Link", f'<{self.path.partition("&page=")[0]}&page={page + 1}>; rel="next"')
            answer = answer[(page - 1) * size : page * size]
        content = json.dumps({"message": "It cannot be done"} if answer is None else answer).encode()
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
