"""Loads `prompts/`. A file declares its reply and its variables, then has the system text and the request."""

from dataclasses import dataclass
from functools import cache
from string import Template
from typing import Any

import msgspec
from msgspec import Struct

from learnings_assets import frontmatter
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
    """A judgement's prompt. `version` is a hash of its file and its reply's schema."""

    header: _Header
    system: str
    template: Template
    reply: type[Struct]
    schema: dict[str, Any]
    version: str

    def render(self, **values: str) -> str:
        """Fills in the request. Other people's text is redacted and fenced."""
        if sorted(values) != sorted(self.header.data + self.header.variables):
            raise TypeError(f"the prompt does not declare {sorted(values)}")
        fenced = {name: _fenced(name, redact(values[name])) for name in self.header.data}
        return self.template.substitute(values | fenced).strip()


def _fenced(name: str, text: str) -> str:
    """Wraps text in tags that it cannot contain, since they hold its hash."""
    tag = f"{name}-{fingerprint(text)}"
    return f"<{tag}>\n{text or 'None.'}\n</{tag}>"


def _schema(reply: type[Struct]) -> dict[str, Any]:
    """The reply's JSON schema as both transports accept it: closed objects, and no references."""
    whole = msgspec.json.schema(reply)

    def inlined(part: Any) -> Any:
        if isinstance(part, list):
            return list(map(inlined, part))
        if not isinstance(part, dict):
            return part
        if "$ref" in part:
            target = inlined(whole["$defs"][part["$ref"].rpartition("/")[2]])
            return {key: value for key, value in target.items() if key != "title"} | {
                "required": list(target["properties"]),
                "additionalProperties": False,
            }
        return {key: inlined(value) for key, value in part.items() if key != "default"}

    return dict(inlined(whole))


@cache
def load_prompt(judgement: Judgement) -> Prompt:
    """Reads `prompts/<judgement>.md`."""
    text = bundled("prompts", f"{judgement}.md")
    document = frontmatter.split(text)
    header = msgspec.convert(document.fields, _Header)
    system, request = document.body.split("<!-- request -->")
    reply = getattr(schemas, header.reply)
    schema = _schema(reply)
    return Prompt(
        header, system.strip(), Template(request), reply, schema, fingerprint(text, schema, length=8)
    )
