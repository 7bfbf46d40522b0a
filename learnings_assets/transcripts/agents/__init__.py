"""Reads each agent's transcripts, one module for an agent, and lists their sources."""

from learnings_assets.transcripts.agents import gemini, opencode
from learnings_assets.transcripts.agents.claude_code import ClaudeReader
from learnings_assets.transcripts.agents.codex import CodexReader
from learnings_assets.transcripts.agents.copilot import CopilotReader
from learnings_assets.transcripts.agents.jsonl import JsonlSource
from learnings_assets.transcripts.agents.pi import PiReader
from learnings_assets.transcripts.source import Source

# A file belongs to the first source that finds a transcript in it.
SOURCES: list[Source] = [
    gemini.DOCUMENTS,
    opencode.EXPORTS,
    opencode.OpenCodeDatabase(),
    JsonlSource(ClaudeReader, CodexReader, CopilotReader, gemini.GeminiReader, PiReader),
]
