"""Measures memory: topic detection, the size of the index, and search.

Usage: python benchmarks/memory.py [tuning]. With `tuning`, detection is scored on the prompts that it was
tuned on, and its mistakes are listed.
"""

import random
import sys
import tempfile
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

import yaml

from learnings_assets.archive.sessions import session_path, write_session
from learnings_assets.domain.ledger import Labeling
from learnings_assets.domain.sessions.session import Evidence, Item, Session, Summary
from learnings_assets.home.home import Home
from learnings_assets.home.paths import Paths
from learnings_assets.hooks.context import Context
from learnings_assets.pipeline.memory.folders import folder_of, state_of
from learnings_assets.pipeline.memory.refresh import refresh_memory
from learnings_assets.pipeline.memory.vectors import embed_documents
from learnings_assets.recall import notes
from learnings_assets.search.ranking import Filter
from learnings_assets.services.search import search
from learnings_assets.settings import load_settings

DATA = Path(__file__).parent / "data"
COPIES = 15  # of the 336 entries, in the project that has over 5,000


def data(name: str):
    return yaml.safe_load((DATA / f"{name}.yaml").read_text("utf-8"))


def year_of_memory(folder: Path) -> Home:
    """`studio` has the entries as they are. `huge` has each of them many times, told apart by a word."""
    home, entries = Home(Paths.of(folder), load_settings(folder, {})), data("entries")
    labels = entries.pop("_labels")
    said = [(topic, kind, text) for topic, held in entries.items() for kind, text in held]
    many = [
        (topic, kind, f"{text} In `src/area{copy}.py`.")
        for copy in range(COPIES)
        for topic, kind, text in said
    ]
    with home.writing():
        for project, claims in (("studio", said), ("huge", many)):
            claims = random.Random(1).sample(claims, len(claims))
            for start in range(0, len(claims), 4):
                day = (datetime.now(UTC) - timedelta(days=365 * start // len(claims))).date()
                name, items = f"{project}-{start}", []
                for topic, kind, text in claims[start : start + 4]:
                    cited, (symptom, _, fix) = (Evidence("made-up", 1, 1, text[:200]),), text.partition("; ")
                    item = Item(kind, text, cited, is_stated=True, topic=topic)
                    if kind == "problem":
                        item = Item(
                            kind, symptom, cited, "agent", True, True, topic=topic, details=(("Fix", fix),)
                        )
                    items.append(item.redacted().named(name, day))
                session = Session(project, name, day, Summary("Worked.", tuple(items)), analyst="offline")
                write_session(home.paths.archive, session_path(project, day, name), session)
            home.ledger.record(Labeling(project, ticket, tuple(tags)) for ticket, tags in labels.items())
        refresh_memory(home)
    return home


def detection(home: Home, project: str, prompts: str) -> None:
    """Right is to be told entries of the expected topics and no others, or nothing if none is expected."""
    marks = state_of(home.paths, project).marks
    tally: Counter[str] = Counter()
    for prompt, expected in data(f"prompts_{prompts}"):
        event = {"hook_event_name": "UserPromptSubmit", "cwd": f"/code/{project}", "prompt": prompt}
        told = Context(str(home.paths.folder), event | {"session_id": f"{project}{tally.total()}"}).answer()
        found = sorted({marks[name].topic for name in notes.ENTRY_ID.findall(told)})
        is_right = set(found) <= set(expected) and bool(found) == bool(expected)
        outcome = "missed" if not found else "needless" if not expected else "wrong"
        tally["right" if is_right else "one too many" if set(found) & set(expected) else outcome] += 1
        if prompts == "tuning" and not is_right:
            print(f"  {expected} {found}: {prompt[:170]!r}")
    total = tally.total()
    print(f"detection in {project}: {tally['right'] / total:.1%} of {total} {prompts} prompts; {dict(tally)}")


def recall(home: Home) -> None:
    entries = data("entries")
    embed_documents(home)
    for name, by_meaning in (("words", False), ("words and embeddings", True)):
        if by_meaning and not home.embedder.is_ready:
            print("search with embeddings: the extra or its model is missing")
            continue
        found = [
            any(
                entries[topic][place][1].startswith(row["text"])
                for row in search(home, query, Filter("studio", "item"), 5, by_meaning)
            )
            for query, topic, place in data("queries")
        ]
        print(f"search by {name}: recall at 5 is {sum(found) / len(found):.0%} of {len(found)}")


def main() -> None:
    prompts = "tuning" if sys.argv[1:] == ["tuning"] else "held_out"
    with tempfile.TemporaryDirectory() as scratch:
        home = year_of_memory(Path(scratch))
        for project in ("studio", "huge"):
            detection(home, project, prompts)
            print(
                f"index of {project}: {(folder_of(home.paths, project) / notes.INDEX).stat().st_size:,} bytes"
            )
        if prompts != "tuning":
            recall(home)


if __name__ == "__main__":
    main()
