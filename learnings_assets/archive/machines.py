"""Heartbeats: the day through which each machine has captured its sessions."""

from datetime import date
from pathlib import Path

import msgspec
from msgspec import Struct

from learnings_assets.domain.errors import MalformedError
from learnings_assets.domain.text.file_names import file_name
from learnings_assets.files import to_path, write_atomically


class Heartbeat(Struct, frozen=True):
    machine: str
    captured_through: date


def parse_heartbeat(text: str) -> Heartbeat:
    try:
        return msgspec.json.decode(text, type=Heartbeat)
    except (msgspec.DecodeError, RecursionError) as error:
        raise MalformedError(f"it is not a heartbeat ({error})") from None


def heartbeat_file(archive: Path, machine: str) -> Path:
    return archive / "machines" / to_path(f"{file_name(machine)}.json")


def write_heartbeat(archive: Path, heartbeat: Heartbeat) -> None:
    path = heartbeat_file(archive, heartbeat.machine)
    write_atomically(path, msgspec.json.format(msgspec.json.encode(heartbeat)) + b"\n")
