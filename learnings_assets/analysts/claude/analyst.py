"""The judgements of the Claude analyst, as one object."""

from functools import partial

from learnings_assets.analysts.claude import classify, match, narrate, patterns, summarize, triage
from learnings_assets.analysts.claude.asking import Desk
from learnings_assets.analysts.claude.prompts import load_prompt


class ClaudeAnalyst:
    items_at_once = triage.ITEMS_AT_ONCE

    def __init__(self, desk: Desk) -> None:
        self.name: str = desk.settings.analyst
        self.model: str | None = desk.settings.summarize_model
        self.prompt_version: str | None = load_prompt("summarize").version
        self.summarize = partial(summarize.summarize, desk)
        self.triage = partial(triage.triage, desk)
        self.match = partial(match.match, desk)
        self.find_patterns = partial(patterns.find_patterns, desk)
        self.narrate = partial(narrate.narrate, desk)
        self.classify = partial(classify.classify, desk)
