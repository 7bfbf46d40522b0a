"""Keeps a vector for each document of the search index, and finds those nearest to a query."""

import sqlite3
from collections.abc import Collection, Mapping

from learnings_assets.embeddings import LEAST_LIKENESS, Embedder

_NEAREST = 100


def without_vectors(index: sqlite3.Connection, most: int, has_passages: bool) -> list[int]:
    """Return the documents that are still to be embedded: the archive's, and then the newest passages."""
    query = (
        "SELECT number FROM documents WHERE number NOT IN (SELECT number FROM vectors) AND (? OR position "
        "IS NULL)"
        " ORDER BY position IS NULL DESC, day DESC LIMIT ?"
    )
    return [number for (number,) in index.execute(query, (has_passages, most))]


def add_vectors(index: sqlite3.Connection, embedder: Embedder, texts: Mapping[int, str]) -> None:
    """Embed these documents. One with no text gets no vector, and is not asked for again."""
    with index:
        index.executemany(
            "REPLACE INTO vectors VALUES (?, NULL)", ([n] for n, text in texts.items() if not text)
        )
    for made in embedder.embed({number: text for number, text in texts.items() if text}):
        with index:
            index.executemany("REPLACE INTO vectors VALUES (?, ?)", made.items())


def nearest(
    index: sqlite3.Connection, embedder: Embedder, text: str, allowed: Collection[int]
) -> dict[int, float]:
    """Return the documents nearest in meaning to a text, each with its likeness, where the best is 1."""
    import numpy

    rows = [
        row
        for row in index.execute("SELECT number, vector FROM vectors WHERE vector NOT NULL")
        if row[0] in allowed
    ]
    if not rows:
        return {}
    asked = numpy.frombuffer(next(embedder.embed({0: text}))[0], numpy.float16).astype("float32")
    matrix = numpy.frombuffer(b"".join(row[1] for row in rows), numpy.float16).reshape(len(rows), -1)
    above = matrix.astype("float32") @ asked - LEAST_LIKENESS
    return {rows[n][0]: float(above[n] / above.max()) for n in (-above).argsort()[:_NEAREST] if above[n] > 0}
