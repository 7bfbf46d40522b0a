"""The fields of Claude Code's records that are decoded. The rest of a line is skipped unread."""

from typing import Any

import msgspec
from msgspec import Raw, Struct, field

from learnings_assets.transcripts import lines


class Block(Struct, gc=False):
    type: str = ""
    text: str | None = None
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    content: Raw = Raw(b"null")  # half of all bytes, and seldom needed
    is_error: bool | None = None


class _Usage(Struct, gc=False):
    output_tokens: Any = None


class Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    content: str | list[Block | str] | None = None
    usage: _Usage | None = None


class Record(Struct, rename="camel", gc=False):
    type: str = ""
    subtype: Any = None
    timestamp: Any = None
    uuid: str | None = None
    parent_uuid: str | None = None
    session_id: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    entrypoint: Any = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    origin: Any = None
    message: Message | str | None = None
    tool_use_result: Raw = Raw(b"null")
    attachment: Raw = Raw(b"null")
    content: Raw = Raw(b"null")
    summary: Any = None
    leaf_uuid: str | None = None
    ai_title: Any = None
    custom_title: Any = None
    stream_session_id: Any = field(default=None, name="session_id")
    audit_timestamp: Any = field(default=None, name="_audit_timestamp")

    @property
    def is_logged_copy(self) -> bool:
        """Whether it is from the stream that Claude Code sends to an app, which the app has logged."""
        return bool(self.audit_timestamp or (self.stream_session_id and not self.session_id))


class _Attachment(Struct, rename="camel", gc=False):
    command_mode: Any = None
    type: Any = None
    prompt: Any = None
    origin: Any = None
    is_meta: Any = None


DECODER = msgspec.json.Decoder(Record)
ATTACHMENT = msgspec.json.Decoder(_Attachment | None)
_ANY = msgspec.json.Decoder(dict[str, Any])


def decode_raw(raw: Raw) -> Any:
    return next(iter(lines.decode(b"".join([b'{"value":', raw, b"}"]), _ANY)[0]), {}).get("value")
