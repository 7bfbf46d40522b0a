"""Writes transcripts as Claude Code and Codex do. The same script always gives the same bytes."""

import json
import re
import uuid
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Self

from learnings_assets.domain.sessions.summary_text import BEGIN, END
from learnings_assets.files import to_path

STEP = timedelta(seconds=4)  # between records
OUTPUT_TOKENS = 100  # of each reply and each tool call

Json = dict[str, Any]


def marked_summary(
    overview: str,
    decisions: Iterable[str] = (),
    problems: Iterable[str] = (),
    discoveries: Iterable[str] = (),
    incomplete: Iterable[str] = (),
    tickets: Iterable[str] = (),
) -> str:
    """Return a summary between its markers. Entries carry their own tags, such as `(human)`."""
    lists = {
        "Decisions": decisions,
        "Problems": problems,
        "Discoveries": discoveries,
        "Incomplete Work": incomplete,
    }
    sections = {"Ticket(s)": ", ".join(tickets), "Overview": overview}
    sections |= {name: "\n".join(f"- {entry}" for entry in entries) for name, entries in lists.items()}
    return "\n\n".join([BEGIN, *(f"### {name}\n{body or 'None.'}" for name, body in sections.items()), END])


class Script:
    """A transcript being written. `at` is its clock, which every record moves on."""

    def __init__(self, path: Path, session_id: str, cwd: str, at: datetime, branch: str) -> None:
        self.path = path
        self.session_id = session_id
        self.cwd = cwd
        self.at = at.astimezone(UTC)
        self.branch = branch
        self.records: list[Json] = []
        self._saved_count = 0
        self._id_count = 0

    def jump(self, at: datetime) -> Self:
        """Set the clock to `at`."""
        self.at = at.astimezone(UTC)
        return self

    def reply(self, text: str) -> Self:
        raise NotImplementedError

    def shell(self, command: str, output: str = "", exit_code: int = 0) -> Self:
        raise NotImplementedError

    def commit(self, message: str, commit_hash: str = "") -> Self:
        subject = message.partition("\n")[0]
        short = (commit_hash or self._new_id())[:7]
        output = f"[{self.branch} {short}] {subject}\n 2 files changed, 31 insertions(+)"
        quoted = re.sub(r'["$`\\]', r"\\\g<0>", message.strip())
        return self.shell(f'git add -A && git commit -m "{quoted}"', output)

    def save(self) -> Path:
        """Append the records that are not in the file yet."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            for record in self.records[self._saved_count :]:
                line = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
                file.write(line.encode(errors="backslashreplace") + b"\n")
        self._saved_count = len(self.records)
        return self.path

    def _new_id(self) -> str:
        self._id_count += 1
        return str(uuid.uuid5(uuid.NAMESPACE_OID, ascii((self.session_id, self.path.stem, self._id_count))))

    def _tick(self) -> str:
        timestamp = self.at.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        self.at += STEP
        return timestamp


class ClaudeScript(Script):
    def __init__(
        self, config_dir: Path, session_id: str, cwd: str, at: datetime, branch: str = "main"
    ) -> None:
        folder = config_dir / "projects" / re.sub(r"[^A-Za-z0-9]", "-", cwd)[:200]
        super().__init__(folder / to_path(f"{session_id}.jsonl"), session_id, cwd, at, branch)
        self.config_dir = config_dir
        self.leaf: str | None = None  # what the next record follows; set it back to rewind
        self._subagent = ""

    def prompt(self, text: str) -> Self:
        return self._user(text)

    def reply(self, text: str) -> Self:
        return self._assistant({"type": "text", "text": text})

    def shell(self, command: str, output: str = "", exit_code: int = 0) -> Self:
        if exit_code:
            error = f"Exit code {exit_code}\n{output}"
            return self.tool("Bash", {"command": command}, error, f"Error: {error}", is_error=True)
        return self.tool("Bash", {"command": command}, output, {"stdout": output, "stderr": ""})

    def edit(self, path: str) -> Self:
        path = path if path.startswith("/") else f"{self.cwd}/{path}"
        arguments = {"file_path": path, "old_string": "before", "new_string": "after"}
        return self.tool("Edit", arguments, f"The file {path} has been updated.", {"filePath": path})

    def todos(self, statuses: Mapping[str, str]) -> Self:
        todos = [{"content": text, "status": status, "activeForm": text} for text, status in statuses.items()]
        return self.tool("TodoWrite", {"todos": todos}, "Todos have been modified.", {"newTodos": todos})

    def ask(self, question: str, options: Sequence[str], answer: str) -> Self:
        asked = {"questions": [{"question": question, "options": [{"label": label} for label in options]}]}
        output = f'User has answered your questions: "{question}"="{answer}".'
        return self.tool("AskUserQuestion", asked, output, {**asked, "answers": {question: answer}})

    def plan(self, text: str) -> Self:
        return self.tool("ExitPlanMode", {"plan": text}, "User has approved your plan.", {"plan": text})

    def tool(
        self, name: str, arguments: Json, output: str = "", outcome: object = None, is_error: bool = False
    ) -> Self:
        """Add any tool call, with its result."""
        call_id = f"toolu_{self._new_id().replace('-', '')}"
        self._assistant({"type": "tool_use", "id": call_id, "name": name, "input": arguments})
        result = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": is_error}
        return self._user([result], toolUseResult=outcome)

    def compact(self, summary_text: str) -> Self:
        """Add a compaction, then the client's echo of the request, whose markers hold no real summary."""
        before, self.leaf = self.leaf, None
        self.record("system", subtype="compact_boundary", logicalParentUuid=before)
        preamble = "This session is being continued from a previous conversation that ran out of context."
        self._user(f"{preamble}\n\nSummary:\n{summary_text}", isCompactSummary=True)
        self._user("<command-name>/compact</command-name>\n<command-args></command-args>")
        echo = f"PreCompact completed successfully: End with this block.\n{marked_summary('2-3 sentences.')}"
        return self._user(f"<local-command-stdout>Compacted\n{echo}</local-command-stdout>")

    def recap(self, text: str) -> Self:
        return self.record("system", subtype="away_summary", content=text)

    def title(self, text: str) -> Self:
        self.records.append({"type": "ai-title", "aiTitle": text, "sessionId": self.session_id})
        return self

    def fork(self, new_session_id: str) -> "ClaudeScript":
        """Return a new session that begins with a copy of this one's records."""
        fork = ClaudeScript(self.config_dir, new_session_id, self.cwd, self.at, self.branch)
        fork.leaf = self.leaf
        for record in self.records:
            if "uuid" in record:
                origin = {"sessionId": self.session_id, "messageUuid": record["uuid"]}
                fork.records.append({**record, "sessionId": new_session_id, "forkedFrom": origin})
        return fork

    def subagent(self, name: str) -> "ClaudeScript":
        """Return a subagent's script, which has its own file and must be saved separately."""
        thread = ClaudeScript(self.config_dir, self.session_id, self.cwd, self.at, self.branch)
        thread.path = self.path.with_suffix("") / "subagents" / f"agent-a{self._new_id()[-12:]}.jsonl"
        thread._subagent = name
        return thread

    def record(self, record_type: str, **fields: Any) -> Self:
        """Add any record, with the fields that the client puts on each."""
        parent, self.leaf = self.leaf, self._new_id()
        envelope = {"parentUuid": parent, "isSidechain": bool(self._subagent), "type": record_type}
        place = {"cwd": self.cwd, "sessionId": self.session_id, "gitBranch": self.branch}
        self.records.append({**envelope, "uuid": self.leaf, "timestamp": self._tick(), **place, **fields})
        return self

    def save(self) -> Path:
        path = super().save()
        if self._subagent:
            path.with_suffix(".meta.json").write_text(json.dumps({"agentType": self._subagent}), "utf-8")
        return path

    def _user(self, content: str | list[Json], **fields: Any) -> Self:
        return self.record("user", message={"role": "user", "content": content}, **fields)

    def _assistant(self, block: Json) -> Self:
        message = {
            "id": f"msg_{self._new_id().replace('-', '')}",
            "role": "assistant",
            "model": "claude-sonnet-4-5",
            "content": [block],
            "usage": {"input_tokens": 12, "output_tokens": OUTPUT_TOKENS},
        }
        return self.record("assistant", message=message)


class CodexScript(Script):
    def __init__(
        self,
        codex_home: Path,
        session_id: str,
        cwd: str,
        at: datetime,
        remote: str = "",
        branch: str = "main",
    ) -> None:
        name = to_path(f"{at:%Y/%m/%d}/rollout-{at:%Y-%m-%dT%H-%M-%S}-{session_id}.jsonl")
        super().__init__(codex_home / "sessions" / name, session_id, cwd, at, branch)
        self._response_count = 0
        git = {"branch": self.branch, **({"repository_url": remote} if remote else {})}
        self.record("session_meta", id=session_id, cwd=cwd, source="cli", git=git)
        self._message("user", f"<environment_context>\n  <cwd>{cwd}</cwd>\n</environment_context>")

    def prompt(self, text: str) -> Self:
        return self._message("user", text).record("event_msg", type="user_message", message=text)

    def reply(self, text: str) -> Self:
        self.record("event_msg", type="agent_message", message=text)
        return self._message("assistant", text)._count_tokens()

    def shell(self, command: str, output: str = "", exit_code: int = 0) -> Self:
        header = f"Wall time: 0.4 seconds\nProcess exited with code {exit_code}"
        return self.tool("exec_command", {"cmd": command}, f"{header}\nOutput:\n{output}")

    def edit(self, path: str) -> Self:
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-before\n+after\n*** End Patch"
        return self.tool("apply_patch", patch, f"Success. Updated the following files:\nM {path}")

    def todos(self, statuses: Mapping[str, str]) -> Self:
        steps = [{"step": text, "status": status} for text, status in statuses.items()]
        return self.tool("update_plan", {"plan": steps}, "Plan updated")

    def tool(self, name: str, arguments: Json | str, output: str = "") -> Self:
        """Add any tool call, with its result. A string for `arguments` makes it a custom tool call."""
        call_id = f"call_{self._new_id().replace('-', '')}"
        if isinstance(arguments, str):
            call = {"type": "custom_tool_call", "input": arguments}
        else:
            call = {"type": "function_call", "arguments": json.dumps(arguments)}
        self.record("response_item", **call, name=name, call_id=call_id)
        self.record("response_item", type=f"{call['type']}_output", call_id=call_id, output=output)
        return self._count_tokens()

    def record(self, record_type: str, /, **payload: Any) -> Self:
        """Add any record, with the fields that the client puts on each."""
        self.records.append({"timestamp": self._tick(), "type": record_type, "payload": payload})
        return self

    def _message(self, role: str, text: str) -> Self:
        block = {"type": "input_text" if role == "user" else "output_text", "text": text}
        return self.record("response_item", type="message", role=role, content=[block])

    def _count_tokens(self) -> Self:
        self._response_count += 1
        last = {"input_tokens": 12, "output_tokens": OUTPUT_TOKENS}
        total = {name: count * self._response_count for name, count in last.items()}
        info = {"total_token_usage": total, "last_token_usage": last}
        return self.record("event_msg", type="token_count", info=info)
