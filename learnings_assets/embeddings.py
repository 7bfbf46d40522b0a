"""Text embeddings by MiniLM, from the `embeddings` extra.

Without the extra or its model, the user is warned once and only words are compared.
"""

import json
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.files import write_atomically

MODEL, VECTORS = "Xenova/all-MiniLM-L6-v2", "memory/.vectors.sqlite"
K = TypeVar("K")
LEAST_LIKENESS = 0.25  # below which two texts have nothing to do with each other
_RETRY_SECONDS = 86400


class Embedder:
    """Embeds texts, and caches each vector in the home folder."""

    def __init__(self, home: Path, warn: Callable[[str], None]) -> None:
        self.home, self.warn = home, warn
        self._lock = threading.RLock()

    @property
    def is_installed(self) -> bool:
        return all(map(find_spec, ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")))

    @property
    def is_ready(self) -> bool:
        """Return whether the model can be used, loading or downloading it on first use."""
        with self._lock:
            return self._model is not None

    @cached_property
    def _model(self) -> tuple[Any, Any] | None:
        """Load the model, or warn once why there is none. A failed download is tried again the next day."""
        told = self.home / "memory" / ".without-embeddings"
        cause = "the `embeddings` extra is not installed (in a clone: pip install '.[embeddings]')"
        if self.is_installed:
            cause = f"{MODEL} could not be downloaded or loaded"
            has_just_failed = (
                _file_has_text(told, cause) and abs(time.time() - told.stat().st_mtime) < _RETRY_SECONDS
            )
            if model := _load(is_local=True) or (None if has_just_failed else _load(is_local=False)):
                told.unlink(missing_ok=True)
                return model
            if has_just_failed:
                return None
        if not _file_has_text(told, cause):
            self.warn(f"Search and merging go by words alone, since {cause}. This is said once.")
        write_atomically(told, cause)
        told.touch()
        return None

    def vectors(self, texts: Sequence[str]) -> Any:
        """Return a matrix with one unit vector for each text, computing those that are not cached."""
        import numpy

        keys = [fingerprint(text, length=20) for text in texts]
        (self.home / VECTORS).parent.mkdir(parents=True, exist_ok=True)
        with self._lock, closing(sqlite3.connect(self.home / VECTORS, timeout=60)) as store:
            store.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)")
            query = "SELECT key, vector FROM vectors WHERE key IN (SELECT value FROM json_each(?))"
            known = dict(store.execute(query, [json.dumps(keys)]))
            new = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
            for made in self.embed(new):
                with store:
                    store.executemany("REPLACE INTO vectors VALUES (?, ?)", made.items())
                known |= made
        return numpy.frombuffer(b"".join(known[key] for key in keys), numpy.float16).reshape(len(keys), -1)

    def embed(self, texts: Mapping[K, str]) -> Iterator[dict[K, bytes]]:
        """Yield the texts' unit vectors under their keys, a few at a time. Nothing is cached."""
        keys = sorted(texts, key=lambda key: len(texts[key]))  # so that there is little padding
        for batch in (keys[start : start + 32] for start in range(0, len(keys), 32)):
            rows = self._embed([texts[key] for key in batch])
            yield {key: row.tobytes() for key, row in zip(batch, rows, strict=True)}

    def _embed(self, texts: Sequence[str]) -> Any:
        import numpy

        assert self._model
        tokenizer, network = self._model
        encoded = tokenizer.encode_batch(list(texts))
        tokens, mask = (
            numpy.array([getattr(one, name) for one in encoded], numpy.int64)
            for name in ("ids", "attention_mask")
        )
        inputs = {"input_ids": tokens, "attention_mask": mask, "token_type_ids": numpy.zeros_like(tokens)}
        sums = (network.run(None, inputs)[0] * mask[:, :, None]).sum(axis=1)
        return (sums / numpy.linalg.norm(sums, axis=1, keepdims=True)).astype(numpy.float16)

    def nearest(self, texts: Sequence[str], candidates: Sequence[str], count: int) -> list[list[int]]:
        """Return, for each text, the indices of up to `count` similar candidates, nearest first."""
        if not texts or not candidates:
            return [[] for _ in texts]
        likeness = self.vectors(texts).astype("float32") @ self.vectors(candidates).astype("float32").T
        return [[int(n) for n in (-row).argsort()[:count] if row[n] >= LEAST_LIKENESS] for row in likeness]


def _file_has_text(file: Path, text: str) -> bool:
    return file.exists() and file.read_text("utf-8", "replace") == text


def _load(is_local: bool) -> tuple[Any, Any] | None:
    try:
        from huggingface_hub import constants, hf_hub_download
        from huggingface_hub.utils import disable_progress_bars, logging

        if not is_local and constants.HF_HUB_OFFLINE:  # it would set up a connection all the same
            return None
        disable_progress_bars()
        logging.set_verbosity_error()
        paths = [
            hf_hub_download(MODEL, name, local_files_only=is_local)
            for name in ("tokenizer.json", "onnx/model.onnx")
        ]
        import onnxruntime
        from tokenizers import Padding, Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(paths[0])
        tokenizer.truncation, tokenizer.padding = Truncation(max_length=128), Padding()
        return tokenizer.compile(), onnxruntime.InferenceSession(paths[1], providers=["CPUExecutionProvider"])
    except Exception:  # no network, no room, a broken copy: all leave us with words alone
        return None
