"""Embeds the search index's documents, if the `embeddings` extra is installed."""

import sqlite3

from learnings_assets.home.home import Home
from learnings_assets.pipeline.memory.passages import passage_in
from learnings_assets.search.index import FILE, connect, document
from learnings_assets.search.meaning import add_vectors, without_vectors

MOST_A_RUN = 10_000  # which takes a few minutes. A longer history is worked off from the newest


def embed_documents(home: Home, most: int = MOST_A_RUN, has_passages: bool = True) -> None:
    """Embed what has no vector yet. Of a passage that is its prose, since commands and output mean little."""
    if not (home.embedder.is_installed and (home.paths.folder / FILE).exists()):
        return

    def text_of(row: sqlite3.Row) -> str:
        if row["text"] is not None:
            return str(row["text"])
        prose = " ".join(
            said.text for said in passage_in(home.paths, row) if said.speaker in ("user", "agent", "plan")
        )
        return prose[:1000] if len(prose) > 150 else ""

    with connect(home.paths.folder) as index:
        if (due := without_vectors(index, most, has_passages)) and home.embedder.is_ready:
            add_vectors(index, home.embedder, {number: text_of(document(index, number)) for number in due})
