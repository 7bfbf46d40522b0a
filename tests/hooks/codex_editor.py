"""`codex_editor.py PROGRAM PROMPT`: one turn of Codex as an editor runs it, with its hooks trusted first.

`codex exec` would do for being told, but no fix is learned from a session that calls itself scripted.
"""

import json
import subprocess
import sys


def main(program, prompt):
    def send(**message):
        print(json.dumps(message), file=server.stdin, flush=True)

    def receive(is_wanted):
        return next(filter(is_wanted, map(json.loads, server.stdout)))

    def ask(method, **parameters):
        send(id=method, method=method, params=parameters)
        answer = receive(lambda message: message.get("id") == method)
        assert "result" in answer, answer
        return answer["result"]

    pipe = subprocess.PIPE
    with subprocess.Popen([program, "app-server"], stdin=pipe, stdout=pipe, text=True) as server:
        ask("initialize", clientInfo={"name": "editor", "version": "1"})
        send(method="initialized")
        hooks = ask("hooks/list")["data"][0]["hooks"]
        trust = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
        ask("config/value/write", keyPath="hooks.state", value=trust, mergeStrategy="upsert")
        thread = ask("thread/start")["thread"]["id"]
        ask("turn/start", threadId=thread, input=[{"type": "text", "text": prompt}])
        receive(lambda message: message.get("method") == "turn/completed")
        server.communicate()


if __name__ == "__main__":
    main(*sys.argv[1:])
