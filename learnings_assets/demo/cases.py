"""Writes the made-up sessions in `cases.yaml`, on which an analyst is scored, as transcripts."""

from datetime import UTC, datetime, time, timedelta
from importlib.resources import files
from pathlib import Path

import msgspec

from learnings_assets.demo.history import Scene, transcript_folders, write_scene
from learnings_assets.domain.evaluation.scoring import Case, Expected, Trap

_BETWEEN_STARTS = timedelta(minutes=30)


class _LabelledScene(Scene):
    name: str
    expected: tuple[Expected, ...]
    traps: tuple[Trap, ...] = ()


def write_cases(folder: Path, now: datetime) -> tuple[list[Path], list[Case]]:
    """Write the transcripts, and return their folders and the cases. All lie within yesterday, in UTC."""
    scenes = msgspec.yaml.decode((files(__package__) / "cases.yaml").read_bytes(), type=list[_LabelledScene])
    yesterday = now.astimezone(UTC).date() - timedelta(days=1)
    morning, night = (datetime.combine(yesterday, time(hour), UTC) for hour in (8, 23))
    for number, scene in enumerate(scenes):
        write_scene(scene, folder, scene.name, morning + number * _BETWEEN_STARTS, night)
    return transcript_folders(folder), [Case(scene.name, scene.expected, scene.traps) for scene in scenes]
