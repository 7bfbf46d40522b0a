"""One validated settings object: the environment, then this machine's file, then the archive's."""

import difflib
import os
import re
import socket
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from datetime import time
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Meta, Struct

from learnings_assets.domain.errors import LearningsError, MalformedError, StopError
from learnings_assets.domain.ledger import Judgement
from learnings_assets.domain.patterns import PromotionRule
from learnings_assets.domain.tickets.verdicts import Route
from learnings_assets.files import decode, parse_toml, read_limited, write_atomically
from learnings_assets.recall import options

FORMAT = 1
MAX_SETTINGS_MB = 1
MACHINE_FILE = "config.toml"
SHARED_FILE = "archive/learnings.toml"

AtLeastZero = Annotated[int, Meta(ge=0)]
AtLeastOne = Annotated[int, Meta(ge=1)]
Days = Annotated[int, Meta(ge=1, le=36_500)]
Dollars = Annotated[float, Meta(ge=0, le=1_000_000)]
AnalystName = Literal["offline", "claude-api", "claude-cli"]
SONNET, HAIKU = "claude-sonnet-5-6", "claude-haiku-5-5"
_TRACKER = re.compile(r"archive|github:(?:\w[\w.-]*/){1,2}[\w.-]+|(?:/|~/).*")


class Settings(Struct, frozen=True, kw_only=True):
    machine: str
    analyst: AnalystName = "offline"
    transcript_folders: tuple[str, ...] = ()
    read_agent_folders: bool = True
    exclude: tuple[str, ...] = ()
    incremental_capture: Literal["every_turn", "buffered", "none"] = "buffered"
    buffered_turns: AtLeastOne = options.Options.buffered_turns
    inject_memory: bool = True
    start_characters: Annotated[int, Meta(ge=300, le=9000)] = options.Options.start_characters
    topic_warning_characters: AtLeastOne = options.Options.topic_warning_characters
    holdout_share: Annotated[float, Meta(ge=0, le=1)] = 0.0
    api_provider: Literal["anthropic", "bedrock", "vertex"] = "anthropic"
    api_key_command: str = ""
    api_workspace_id: str = ""
    daily_budget_usd: Dollars = 5.0
    parallel_calls: Annotated[int, Meta(ge=1, le=32)] = 4
    call_timeout_seconds: Annotated[int, Meta(ge=1, le=3600)] = 600
    summarize_model: str = SONNET
    triage_model: str = SONNET
    patterns_model: str = SONNET
    narrate_model: str = HAIKU
    classify_model: str = HAIKU
    prices: dict[str, tuple[Dollars, Dollars]] = {}
    claude_program: str = "claude"
    trackers: dict[str, str] = {}
    checkouts: dict[str, str] = {}
    run_history_days: Days = 30

    # The settings from here on are shared by all machines, in the archive's file.
    format: int = FORMAT
    timezone: str
    host: str
    nightly_at: str = "03:00"
    aliases: dict[str, str] = {}
    pattern_window_days: Days = 7
    pattern_sessions: AtLeastOne = 3
    pattern_projects: AtLeastOne = 2
    filing_window_days: Days = 14
    tickets_per_project_per_day: AtLeastZero = 5
    review_days: Days = 30
    review_everything: bool = False
    workflow_project: str = "workflow"
    silent_machine_days: AtLeastZero = 3
    short_gap_days: AtLeastZero = 3
    stress_threshold: Annotated[float, Meta(ge=0, le=1)] = 0.3
    filing_thresholds: dict[Route, Annotated[int, Meta(ge=1, le=6)]] = {}

    def model_for(self, judgement: Judgement) -> str:
        return str(getattr(self, f"{'triage' if judgement == 'match' else judgement}_model"))

    @property
    def models(self) -> list[str]:
        return [self.model_for(judgement) for judgement in get_args(Judgement)]

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def promotion_rule(self) -> PromotionRule:
        return PromotionRule(self.pattern_sessions, self.pattern_projects)

    @property
    def is_host(self) -> bool:
        return self.machine == self.host

    @property
    def nightly_time(self) -> time:
        hour, minute = self.nightly_at.split(":")[:2]
        return time(int(hour), int(minute))


_TYPES = {field.name: field.type for field in msgspec.structs.fields(Settings)}
MACHINE_SETTINGS = tuple(_TYPES)[: list(_TYPES).index("format")]


def default_home() -> Path:
    return Path(options.default_home())


def load_settings(home: Path, environment: Mapping[str, str] = os.environ) -> Settings:
    shared = _read(home / SHARED_FILE, [name for name in _TYPES if name not in MACHINE_SETTINGS])
    values = shared | _read(home / MACHINE_FILE, list(MACHINE_SETTINGS)) | _from_environment(environment)
    values.setdefault("machine", socket.gethostname().partition(".")[0] or "machine")
    values.setdefault("host", values["machine"])
    if "timezone" not in values:
        values["timezone"] = _local_zone()
    return Settings(**values)


def checked(name: str, value: object, source: str, error_type: type[LearningsError] = LearningsError) -> Any:
    """Validate `value` and return it as the setting's type. `source` names its origin, for the error."""
    choices = get_args(_TYPES[name]) if get_origin(_TYPES[name]) is Literal else ()
    if name == "nightly_at" and isinstance(value, time):
        value = value.strftime("%H:%M")
    if name in ("transcript_folders", "exclude") and isinstance(value, str):
        value = [folder for folder in value.split(os.pathsep) if folder]
    if isinstance(value, str):
        value = value.strip().lower() if choices else value.strip()
    if name == "daily_budget_usd" and isinstance(value, str):
        value = value.removeprefix("$")
    try:
        result = msgspec.convert(value, _TYPES[name], strict=False)
    except msgspec.ValidationError as error:
        expected = f"use {', '.join(choices)}" if choices else str(error).replace("`", "")
        raise error_type(
            f"{source}: {name} cannot be {value!r}: {expected[0].lower()}{expected[1:]}."
        ) from None
    if remedy := _remedy_if_invalid(name, result):
        raise error_type(f"{source}: {name} cannot be {value!r}: {remedy}.")
    return result


def save_settings(path: Path, values: Mapping[str, object]) -> None:
    """Set these values, keeping the file's other settings and its comments."""
    import tomlkit  # slow to import, and seldom needed

    document = tomlkit.parse(decode(path.read_bytes()) if path.exists() else "")
    document.update(values)
    write_atomically(path, tomlkit.dumps(document))


def add_settings(path: Path, values: Mapping[str, object]) -> None:
    """Set those of the values that the file lacks."""
    with suppress(MalformedError):  # it is being edited, and the next load says what is wrong
        written = parse_toml(path.read_bytes()) if path.exists() else {}
        if missing := {name: value for name, value in values.items() if name not in written}:
            save_settings(path, missing)


def require_known_format(shared: bytes, source: str) -> None:
    """Raise `StopError` if `shared`, an archive's settings file, has a newer format than we read.

    Anything else that is wrong with it is reported when it is loaded.
    """
    with suppress(MalformedError):
        _refuse_newer(parse_toml(shared).get("format"), source)


def _refuse_newer(version: object, source: str) -> None:
    try:
        is_newer = msgspec.convert(version, int, strict=False) > FORMAT  # as the setting is read
    except msgspec.ValidationError:
        return
    if is_newer:
        raise StopError(
            f"{source}: the archive has format {version}, and this version reads {FORMAT}. Upgrade."
        )


def _remedy_if_invalid(name: str, value: Any) -> str | None:
    """Return how to correct a value that has the right type but is not valid, or None."""
    if name == "timezone" and not _is_zone(value):
        return "use a name such as Europe/Berlin or UTC"
    if name == "nightly_at" and not re.fullmatch(r"([01]?\d|2[0-3]):[0-5]\d(:00)?", value):
        return "write it as 03:00"
    if (
        name in ("machine", "host", "claude_program", "workflow_project") or name.endswith("_model")
    ) and not value:
        return "give it a name"
    if name == "api_workspace_id" and not re.fullmatch(r"[\w-]*", value, re.ASCII):
        return "copy the id, such as wrkspc_01Ab, from the Claude Console"
    if name == "trackers" and not all(map(_TRACKER.fullmatch, value.values())):
        return 'give each project "archive", "github:owner/name" or the full path of a checkout'
    if name == "checkouts" and not all(path.startswith(("/", "~/")) for path in value.values()):
        return "give each project the full path of its checkout"
    if name == "aliases" and not all(alias.strip() for alias in value.values()):
        return "give each project a name"
    return None


def _is_zone(name: str) -> bool:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return False
    return True


def _local_zone() -> str:
    import tzlocal

    try:
        name = tzlocal.get_localzone_name()
    except (KeyError, ValueError, OSError):
        name = None
    return name if name and _is_zone(name) else "UTC"


def _read(path: Path, allowed: list[str]) -> dict[str, Any]:
    if not os.path.lexists(path):  # defaults in place of a link's lost file would capture what is excluded
        return {}
    try:
        written = parse_toml(read_limited(path, MAX_SETTINGS_MB))
    except MalformedError as error:
        raise LearningsError(f"{path}: {error}. Correct it and run again.") from None
    _refuse_newer(written.get("format"), str(path))
    for name in written:
        if name in _TYPES and name not in allowed:
            other = MACHINE_FILE if name in MACHINE_SETTINGS else SHARED_FILE
            raise LearningsError(f"{path}: {name} belongs in {other}. Move it there.")
        if name not in _TYPES:
            close = difflib.get_close_matches(name.lower(), _TYPES, 1)
            hint = f"Did you mean {close[0]}?" if close else "Remove it."
            raise LearningsError(f"{path}: there is no setting {name!r}. {hint}")
    return {name: checked(name, value, str(path)) for name, value in written.items()}


def _from_environment(environment: Mapping[str, str]) -> dict[str, Any]:
    values = {}
    for name in _TYPES.keys() - {"format"}:
        variable = f"LEARNINGS_{name.upper()}"
        value: object = environment.get(variable)
        if value and get_origin(_TYPES[name]) is dict:
            try:
                value = tomllib.loads(f"{name} = {value}")[name]
            except tomllib.TOMLDecodeError:
                raise LearningsError(f"{variable} must be a TOML table: {{name = value, …}}.") from None
        if value:
            values[name] = checked(name, value, variable)
    return values
