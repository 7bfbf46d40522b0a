"""One DuckDB file, and the statements in `sql/` that read and write it."""

import os
import re
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

import duckdb
import msgspec

from learnings_assets.domain.errors import LearningsError, UsageError
from learnings_assets.domain.text.strings import fingerprint, one_line
from learnings_assets.files import TEMPORARY_SUFFIX, bundled, bundled_folder, to_text
from learnings_assets.warehouse.answers import Answers
from learnings_assets.warehouse.reading import restrict

if TYPE_CHECKING:  # DuckDB imports it for the first frame, which takes 0.4 s
    import pandas as pd

Row = dict[str, Any]
T = TypeVar("T")
# Extensions would be fetched from the network. More threads would cost memory and save nothing.
_CONFIG: dict[str, Any] = {"autoinstall_known_extensions": False, "threads": 1}
_CONFIG["storage_compatibility_version"] = "v1.0.0"  # so that older clients open the snapshot
_ROWS_AT_ONCE = 1000  # DuckDB takes forty times their size to parse them


class DamagedDatabaseError(LearningsError):
    pass


class OutdatedDatabaseError(LearningsError):
    pass


@cache
def schema() -> list[str]:
    """Return the text of each schema file, in the order in which they are run."""
    return [path.read_text("utf-8") for path in sorted((bundled_folder("sql") / "schema").glob("*/*.sql"))]


@cache
def view_queries() -> dict[str, str]:
    """Return each view's query, by its name with its schema."""
    found = re.findall(r"(?ms)^CREATE VIEW (\S+) AS$(.*?);$", "".join(schema()))
    return {name if "." in name else f"main.{name}": query for name, query in found}


def _statement(name: str) -> str:
    return bundled("sql", f"{name}.sql")


@contextmanager
def _as_usage_errors(connection: duckdb.DuckDBPyConnection, query: str) -> Iterator[None]:
    """Turn what is wrong with a user's own query into a one-line `UsageError`."""
    try:
        restrict(connection, query)
        yield
    except duckdb.Error as error:
        raise UsageError(one_line(str(error).split("\n\nLINE")[0])) from None


class Warehouse:
    _shapes: ClassVar[dict[str, str]] = {}  # of each table's rows. Every open database has the same schema

    def __init__(self, path: Path | None, is_read_only: bool = False) -> None:
        """Open the file, creating it if need be. With no path, open an empty database in memory."""
        is_new = path is None or not path.exists()
        self._answers, self._is_read_only = Answers(view_queries()), is_read_only
        try:
            self._db = duckdb.connect(to_text(path or ":memory:"), is_read_only, _CONFIG)
        except duckdb.Error as error:
            if "set lock" in str(error):
                raise LearningsError(
                    f"Another program has {path} open. Close it, and query snapshot.duckdb beside it instead."
                ) from None
            raise DamagedDatabaseError(f"{path} is damaged ({one_line(str(error), 120)})") from None
        if is_new:
            self._db.begin()
            self._db.execute("".join(schema()))
            self._db.execute(_statement("warehouse/insert_version"), {"fingerprint": fingerprint(*schema())})
            self._db.commit()
            return
        try:
            is_current = self.column("warehouse/select_version") == [fingerprint(*schema())]
        except duckdb.CatalogException:
            is_current = False
        except duckdb.Error as error:
            self.close()
            raise DamagedDatabaseError(f"{path} is damaged ({one_line(str(error), 120)})") from None
        if not is_current:
            self.close()
            raise OutdatedDatabaseError(f"{path} was made by another version")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    def _fetch(self, query: str, parameters: Mapping[str, object]) -> list[Row]:
        cursor = self._db.execute(query, parameters or None)
        names: list[str] = []
        for name, *_ in cursor.description or ():
            names.append(name if name not in names else f"{name}_{len(names) + 1}")
        return [dict(zip(names, row, strict=False)) for row in (cursor.fetchall() if names else ())]

    def rows(self, statement: str, /, **parameters: object) -> list[Row]:
        """Run a statement and return its rows. `statement` is its path in `sql/`, without the suffix."""
        return list(map(dict, self._kept(statement, parameters, lambda rows: rows)))

    def _kept(
        self,
        statement: str,
        parameters: Mapping[str, object],
        convert: Callable[[list[Row]], T],
        shape: object = None,
    ) -> T:
        query = _statement(statement)
        if self._is_read_only:  # it is asked too little for that to pay
            return convert(self._fetch(query, parameters))
        return self._answers.get(
            repr((statement, shape, parameters)), lambda: convert(self._fetch(query, parameters)), query
        )

    def frame(self, statement: str, /, **parameters: object) -> "pd.DataFrame":
        """Return a statement's rows as a DataFrame, in which days are `date`s, as they are in `rows`."""
        return self._db.execute(_statement(statement), parameters or None).df(date_as_object=True)

    def column(self, statement: str, /, **parameters: object) -> list[Any]:
        """Return the first column of a statement's rows."""
        return [next(iter(row.values())) for row in self.rows(statement, **parameters)]

    def select(self, shape: type[T], statement: str, /, **parameters: object) -> list[T]:
        """Return a statement's rows, each converted to `shape`."""
        convert = partial(msgspec.convert, type=list[shape])  # type: ignore[valid-type]
        return list(self._kept(statement, parameters, convert, shape))

    def derived(self, key: str, make: Callable[[], list[T]]) -> list[T]:
        """Return what `make` works out from statements, and keep it under `key` until their tables change."""
        return list(self._answers.get(key, make))

    def ask(self, query: str) -> list[Row]:
        """Run a user's own query, and return its rows."""
        with _as_usage_errors(self._db, query):
            return self._fetch(query, {})

    def ask_frame(self, query: str) -> "pd.DataFrame":
        """Run a user's own query, and return a DataFrame.

        Days are `datetime64`, which pandas can resample.
        """
        with _as_usage_errors(self._db, query):
            return self._db.execute(query).df()

    def replace(
        self, paths: Collection[str], rows: Mapping[str, Sequence[bytes]], filled: Collection[str]
    ) -> None:
        """Drop these files' rows from the tables that they `filled`, and add `rows`, in one transaction.

        Each row is a JSON object.
        """
        if not self._shapes:
            self._shapes.update(
                (r["table_name"], r["shape"]) for r in self.rows("warehouse/select_raw_tables")
            )
        listed = msgspec.json.encode(list(paths)).decode()
        self._answers.forget({*filled, *rows})
        self._db.begin()
        for table in self._shapes.keys() & filled:
            self._db.execute(_statement("warehouse/delete_rows").format(table=table), {"paths": listed})
        for table, added in rows.items():
            for start in range(0, len(added), _ROWS_AT_ONCE):
                listed = f"[{b','.join(added[start : start + _ROWS_AT_ONCE]).decode()}]"
                parameters = {"rows": listed, "shape": self._shapes[table]}
                self._db.execute(_statement("warehouse/insert_rows").format(table=table), parameters)
        self._db.commit()


def remove_database(path: Path) -> None:
    """Delete a database file and its write-ahead log."""
    path.with_name(f"{path.name}.wal").unlink(missing_ok=True)
    path.unlink(missing_ok=True)


def publish_snapshot(database: Path, snapshot: Path) -> None:
    """Copy the closed database for readers, who would otherwise block the writer and be blocked by it."""
    if not database.exists():
        return
    source = database.stat()
    if snapshot.exists() and (snapshot.stat().st_mtime_ns, snapshot.stat().st_size) == (
        source.st_mtime_ns,
        source.st_size,
    ):
        return
    copy = snapshot.with_suffix(TEMPORARY_SUFFIX)
    try:
        shutil.copyfile(database, copy)
    except OSError:
        copy.unlink(missing_ok=True)  # or it would keep a full disk full
        raise
    os.utime(copy, ns=(source.st_atime_ns, source.st_mtime_ns))
    copy.replace(snapshot)
