"""Writes transcripts as Copilot CLI does."""

from datetime import datetime
from pathlib import Path
from typing import Any, Self

from learnings_assets.demo.script import OUTPUT_TOKENS, Json, Script


class CopilotScript(Script):
    def __init__(self, copilot_home: Path, session_id: str, cwd: str, at: datetime, branch: str) -> None:
        path = copilot_home / "session-state" / session_id / "events.jsonl"
        super().__init__(path, session_id, cwd, at, branch)
        self.record("session.start", sessionId=session_id, context={"cwd": cwd, "branch": branch})

    def prompt(self, text: str) -> Self:
        return self.record("user.message", content=text)

    def reply(self, text: str) -> Self:
        return self.record("assistant.message", content=text, outputTokens=OUTPUT_TOKENS)

    def shell(self, command: str, output: str = "", exit_code: int = 0) -> Self:
        return self.tool("bash", {"command": command}, f"{output}\n<exited with exit code {exit_code}>")

    def edit(self, path: str) -> Self:
        return self.tool("edit", {"path": f"{self.cwd}/{path}", "old_str": "before", "new_str": "after"})

    def tool(self, name: str, arguments: Json, output: str = "") -> Self:
        call_id = f"call_{self._new_id()}"
        self.record("tool.execution_start", toolCallId=call_id, toolName=name, arguments=arguments)
        return self.record(
            "tool.execution_complete", toolCallId=call_id, success=True, result={"content": output}
        )

    def record(self, record_type: str, /, **data: Any) -> Self:
        self.records.append(
            {"type": record_type, "data": data, "id": self._new_id(), "timestamp": self._tick()}
        )
        return self
