"""The four judgements of the offline analyst, as one object."""

from learnings_assets.analysts.offline import narrate, patterns, summarize, triage


class OfflineAnalyst:
    name = "offline"
    uses_model = False
    summarize = staticmethod(summarize.summarize)
    triage = staticmethod(triage.triage)
    find_patterns = staticmethod(patterns.find_patterns)
    narrate = staticmethod(narrate.narrate)
