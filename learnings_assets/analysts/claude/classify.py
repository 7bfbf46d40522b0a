"""Asks the model to classify unknown tools and commands, all in one call."""

from collections.abc import Mapping

from learnings_assets.analysts.claude.asking import ModelContext, listing, with_short_ids
from learnings_assets.analysts.claude.grounding import LEFT_OUT, UNKNOWN_ID
from learnings_assets.analysts.claude.schemas import CONFIDENCES, ClassesReply
from learnings_assets.domain.ledger import Classification
from learnings_assets.domain.text.strings import fingerprint

MAX_KEYS = 200


def classify(context: ModelContext, examples: Mapping[str, str]) -> list[Classification]:
    keys = with_short_ids("t", list(examples)[:MAX_KEYS])
    with context.question("classify", fingerprint(*keys.values())) as question:
        tools = listing(keys, lambda key: f"{key}, as in: {examples[key]}")
        reply = question.ask_unless_parked(ClassesReply, "Some tools stay unclassified", tools=tools)
        said = {entry.id: entry for entry in reply.classes} if reply else {}
        if reply:
            question.rejected[UNKNOWN_ID] += len(said.keys() - keys.keys())
            question.rejected[LEFT_OUT] += len(keys.keys() - said.keys())
    return [
        Classification(key, entry.intent, entry.domain, CONFIDENCES[entry.confidence])
        if (entry := said.get(name))
        else Classification(key, "unknown", "unknown", 0)
        for name, key in keys.items()
    ]
