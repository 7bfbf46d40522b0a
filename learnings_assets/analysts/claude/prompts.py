"""Loads `prompts/`. A file declares its reply and its variables, then has the system text and the request."""

from dataclasses import dataclass
from functools import cache
from string import Template
from typing import Any

import msgspec
from msgspec import Struct

from learnings_assets.analysts.claude import schemas
from learnings_assets.domain.ledger import Judgement
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.files import bundled


class _Header(Struct, forbid_unknown_fields=True):
    reply: str
    data: list[str]  # variables that hold other people's text, and are fenced
    variables: list[str] = []


@dataclass(frozen=True)
class Prompt:
    header: _Header
    system: str
    template: Template
    reply: type[Struct]
    schema: dict[str, Any]
    version: str

    def render(self, **values: str) -> str:
        if sorted(values) != sorted(self.header.data + self.header.variables):
            raise TypeError(f"the prompt does not declare {sorted(values)}")
        fenced = {name: _fenced(name, redact(values[name])) for name in self.header.data}
        return self.template.substitute(values | fenced).strip()


def _fenced(name: str, text: str) -> str:
    """The tag holds a hash of the text, so the text cannot hold the tag."""
    tag = f"{name}-{fingerprint(text)}"
    return f"<{tag}>\n{text or 'None.'}\n</{tag}>"


def _schema(reply: type[Struct]) -> dict[str, Any]:
    """Closed objects with no references, which both transports take."""
    whole = msgspec.json.schema(reply)

    def inlined(part: Any) -> Any:
        if isinstance(part, list):
            return list(map(inlined, part))
        if not isinstance(part, dict):
            return part
        if "$ref" in part:
            target = inlined(whole["$defs"][part["$ref"].rpartition("/")[2]])
            return {key: value for key, value in target.items() if key != "title"} | {
                "additionalProperties": False
            }
        return {key: inlined(value) for key, value in part.items()}

    return dict(inlined(whole))


@cache
def load_prompt(judgement: Judgement) -> Prompt:
    text = bundled("prompts", f"{judgement}.md")
    _, head, body = text.split("---\n", 2)
    header = msgspec.yaml.decode(head, type=_Header)
    system, request = body.split("<!-- request -->")
    reply = getattr(schemas, header.reply)
    schema = _schema(reply)
    return Prompt(
        header, system.strip(), Template(request), reply, schema, fingerprint(text, schema, length=8)
    )
