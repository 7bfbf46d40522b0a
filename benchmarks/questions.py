"""Asks a replayed home some questions, and says how often search finds the right session.

QUESTIONS has a JSON object a line, with `question` and `session_ids`. OUT gets them again, each with what
`learnings search` prints for it, so that a reader can say whether that holds the answer.
"""

import argparse
import json
from pathlib import Path

from learnings_assets.cli.search import result_lines
from learnings_assets.home.home import open_home
from learnings_assets.pipeline.memory.vectors import embed_documents
from learnings_assets.search.ranking import Filter
from learnings_assets.services.search import search


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("home", "questions", "out"):
        parser.add_argument(name, type=Path, metavar=name.upper())
    parser.add_argument("--embeddings", action="store_true", help="also rank by meaning")
    given = parser.parse_args()
    home, asked = open_home(given.home), list(map(json.loads, given.questions.read_bytes().splitlines()))
    if given.embeddings:
        embed_documents(home)
    for one in asked:
        rows = search(home, one["question"], Filter(), 10, given.embeddings)
        one["is_found"] = any(row["session_id"] in one["session_ids"] for row in rows[:5])
        one["printed"] = "\n".join(result_lines(rows))
    given.out.write_text("".join(f"{json.dumps(one)}\n" for one in asked), "utf-8")
    print(f"{sum(one['is_found'] for one in asked)} of {len(asked)} have their session in the first five.")


if __name__ == "__main__":
    main()
