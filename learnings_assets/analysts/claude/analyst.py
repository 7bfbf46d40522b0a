"""The Claude analyst: the `Analyst` protocol, implemented with model calls."""

from functools import partial

from learnings_assets.analysts.claude import classify, match, narrate, patterns, scripted, triage
from learnings_assets.analysts.claude.asking import ModelContext
from learnings_assets.analysts.claude.prompts import load_prompt


class ClaudeAnalyst:
    items_at_once = triage.ITEMS_AT_ONCE

    def __init__(self, context: ModelContext) -> None:
        self.name: str = context.settings.analyst
        self.model: str | None = context.settings.summarize_model
        self.prompt_version: str | None = load_prompt("summarize").version
        summarizer = scripted.Summarizer(context)
        self.prepare, self.summarize = summarizer.prepare, summarizer.summarize
        self.triage = partial(triage.triage, context)
        self.match = partial(match.match, context)
        self.find_patterns = partial(patterns.find_patterns, context)
        self.narrate = partial(narrate.narrate, context)
        self.classify = partial(classify.classify, context)
