"""Writes serialised messages as a ROS 1 or ROS 2 bag, whole or not at all."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Connection
from rosbags.rosbag2.metadata import parse_qos
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from bench.core.errors import InputError, RunError
from bench.core.files import writing
from bench.logs.bags.storage import Channel, Messages

_NO_DIGEST = "unknown"  # rosbags insists on one, while bags before Iron have none


@cache
def ros2_types() -> Typestore:
    """The standard message types."""
    return get_typestore(Stores.ROS2_JAZZY)


class BagWriter:
    """Made by `bag_writer`."""

    def __init__(self, writer: rosbag1.Writer | rosbag2.Writer) -> None:
        self._writer = writer
        self._connections: dict[object, Connection] = {}

    def add(self, channel: Channel) -> Connection:
        """The connection of a channel, which is added to the bag on first use."""
        key = channel if channel.encoding == "ros1" else (channel.topic, channel.type)
        if key not in self._connections:
            self._connections[key] = self._connect(channel)
        return self._connections[key]

    def write(self, messages: Messages) -> None:
        """Append messages."""
        by_identity = {id(channel): channel for channel in messages.channels}
        connections = {identity: self.add(channel) for identity, channel in by_identity.items()}
        for channel, time, payload in zip(messages.channels, messages.times, messages.payloads, strict=True):
            self._writer.write(connections[id(channel)], min(max(time, 0), 2**32 * 10**9 - 1), payload)

    def _connect(self, channel: Channel) -> Connection:
        if isinstance(self._writer, rosbag1.Writer):
            if "/msg/" not in channel.type:
                raise InputError(f"the bag is damaged: {channel.topic!r} has the type {channel.type!r}")
            caller, latching = channel.offer
            return self._writer.add_connection(
                channel.topic,
                channel.type,
                msgdef=channel.definition,
                md5sum=channel.digest or "*",
                callerid=caller or None,
                latching=int(latching) if latching.isdecimal() else None,
            )
        definition, digest = channel.definition, channel.digest
        if not definition and channel.type in ros2_types().fielddefs:
            definition = ros2_types().generate_msgdef(channel.type, ros_version=2)[0]
            digest = ros2_types().hash_rihs01(channel.type)
        offered: Any = []
        with suppress(rosbag2.ReaderError, LookupError, TypeError, AttributeError):
            offered = parse_qos("".join(channel.offer))
        connection = self._writer.add_connection(
            channel.topic,
            channel.type,
            msgdef=definition,
            rihs01=digest or _NO_DIGEST,
            serialization_format=channel.encoding,
            offered_qos_profiles=offered,
        )
        self._writer.connections[-1] = connection._replace(digest=digest)
        return self._writer.connections[-1]


@contextmanager
def bag_writer(path: Path, storage: str) -> Iterator[BagWriter]:
    """Write a bag with ``ros1``, ``mcap`` or ``sqlite3`` storage.

    A ROS 2 bag is a folder, unless ``path`` ends in .mcap or .db3: then it is that one file, in that storage.
    """
    bare = {".mcap": "mcap", ".db3": "sqlite3"}.get(path.suffix.lower())
    try:
        with writing(path) as draft:
            if storage == "ros1":
                with rosbag1.Writer(draft) as writer:
                    yield BagWriter(writer)
                return
            folder = draft.parent / "bag" / draft.stem if bare else draft
            plugin = rosbag2.StoragePlugin[(bare or storage).upper()]
            with rosbag2.Writer(folder, version=8, storage_plugin=plugin) as writer2:
                yield BagWriter(writer2)
            for database in folder.glob("*.db3"):
                _forget_unknown_digests(database)
            if bare:
                next(file for file in folder.iterdir() if file.suffix != ".yaml").rename(draft)
    except sqlite3.Error as error:
        raise RunError(f"{path}: could not be written: {error}") from None
    except (rosbag1.WriterError, rosbag2.WriterError) as error:
        raise InputError(f"its topics cannot be written: {str(error)[:200]}", path) from None


def _forget_unknown_digests(path: Path) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("DELETE FROM message_definitions WHERE encoded_message_definition = ''")
        for table in ("topics", "message_definitions"):
            query = f"UPDATE {table} SET type_description_hash = '' WHERE type_description_hash = ?"
            database.execute(query, [_NO_DIGEST])
