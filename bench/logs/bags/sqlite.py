"""SQLite files, the default storage of ROS 2 bags up to Humble."""

import os
import shutil
import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path

from bench.core.errors import InputError
from bench.logs.bags.storage import BLOCK_BYTES, BLOCK_MESSAGES, Channel, Messages, Storage

MAGIC = b"SQLite format 3\0"


class Sqlite(Storage):
    """``scratch`` gives an empty folder, for a file that can be read only as a repaired copy."""

    format = "ROS 2 bag (SQLite)"

    def __init__(self, path: Path, scratch: Callable[[], Path]) -> None:
        super().__init__(path)
        self._address = self._make_readable(scratch)
        self._last_row = 0
        try:
            with closing(self._connect()) as database:
                self.channels = _channels(database)
                with suppress(sqlite3.DatabaseError):
                    self._last_row = database.execute("SELECT max(rowid) FROM messages").fetchone()[0] or 0
        except (sqlite3.DatabaseError, LookupError, UnicodeDecodeError) as error:
            raise InputError(f"not a ROS 2 bag, or damaged beyond reading ({error})") from None

    def _make_readable(self, scratch: Callable[[], Path]) -> str:
        """The address of the database, or of a copy if it has a journal to replay or half a page."""
        with self.path.open("rb") as file:
            header = file.read(32)
        page = max(int.from_bytes(header[16:18]), 1)
        journals = [Path(f"{self.path}{suffix}") for suffix in ("-wal", "-journal")]
        journals = [journal for journal in journals if journal.is_file() and journal.stat().st_size]
        if not journals and self.size < page * int.from_bytes(header[28:32]):
            self.damage = "it is shorter than its header says"
        if not journals and self.size % page == 0:
            # Even a read-only connection creates files beside a database, unless it is declared immutable.
            return f"{self.path.resolve().as_uri()}?mode=ro&immutable=1"
        folder = scratch()
        for each in (self.path, *journals):
            shutil.copyfile(each, folder / each.name)
        os.truncate(folder / self.path.name, self.size - self.size % page)  # SQLite would pad it with zeros
        return (folder / self.path.name).as_uri()

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self._address, uri=True)
        database.text_factory = lambda text: text.decode(errors="replace")
        database.execute("PRAGMA writable_schema = ON")  # lets SQLite read a file that is cut short
        if database.execute("SELECT 1 FROM sqlite_master WHERE type = 'view'").fetchone():
            raise LookupError("it holds views, which no bag does")
        return database

    def messages(self, topics: Collection[str]) -> Iterator[Messages]:
        wanted, block, size = self._numbers_of(topics), Messages(), 0
        query = f"""
            SELECT rowid, topic_id, coalesce(CAST(timestamp AS INT), 0), coalesce(CAST(data AS BLOB), x'')
            FROM messages NOT INDEXED WHERE topic_id IN ({",".join(map(str, wanted))})
        """
        try:
            with closing(self._connect()) as database:
                for row, number, time, payload in database.execute(query):
                    block.channels.append(wanted[number])
                    block.times.append(time)
                    block.payloads.append(payload)
                    size += len(payload)
                    if size >= BLOCK_BYTES or len(block.times) == BLOCK_MESSAGES:
                        block.done = row / max(self._last_row, row, 1)
                        yield block
                        block, size = Messages(), 0
        except (sqlite3.DatabaseError, KeyError, UnicodeDecodeError):
            self.damage = self.damage or "a page is damaged, and nothing after it can be read"
        if block.times:
            block.done = 1.0
            yield block


def _channels(database: sqlite3.Connection) -> dict[int, Channel]:
    definitions: dict[str, str] = {}
    with suppress(sqlite3.DatabaseError):  # bags before Iron have none
        definitions = dict(
            database.execute("SELECT topic_type, encoded_message_definition FROM message_definitions")
        )
    cursor = database.execute("SELECT rowid AS number, * FROM topics")
    channels = {}
    for row in cursor:
        topic = {column[0]: str(value or "") for column, value in zip(cursor.description, row, strict=True)}
        channels[row[0]] = Channel(
            topic["name"],
            topic["type"],
            topic["serialization_format"],
            str(definitions.get(topic["type"], "")),
            topic.get("type_description_hash", ""),
            (topic.get("offered_qos_profiles", ""),),
        )
    return channels
