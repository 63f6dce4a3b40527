"""ROS 1 bag files, version 2.0 (http://wiki.ros.org/Bags/Format/2.0)."""

import struct
from collections.abc import Iterator
from pathlib import Path

from bench.logs.bags.storage import MAX_RECORD, Channel, ChunkedStorage, Messages

MAGIC = b"#ROSBAG V2.0\n"

_MESSAGE, _CHUNK, _CONNECTION = b"\x02", b"\x05", b"\x07"
_LENGTH = struct.Struct("<I")
_TIME = struct.Struct("<II")
_MAX_HEADER = 2**16


class Ros1(ChunkedStorage):
    format = "ROS 1 bag"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with path.open("rb") as file:
            start = file.read(len(MAGIC) + 4096)[len(MAGIC) :]
            header = _fields(start[4 : 4 + _integer(start[:4])])
            index = _integer(header.get(b"index_pos", b""))
            if index and 0 <= self.size - index <= MAX_RECORD:
                file.seek(index)
                self._collect(file.read(), {}, Messages())
        if not index or index > self.size or len(self.channels) != _integer(header.get(b"conn_count", b"")):
            self.damage = "it ends without its index"
            self._scan_for_channels()

    def _chunks(self) -> Iterator[tuple[bytes, int]]:
        with self.path.open("rb") as file:
            file.seek(len(MAGIC))
            while start := file.read(4):
                header = file.read(min(_integer(start), _MAX_HEADER))
                fields, length = _fields(header), file.read(4)
                if b"op" not in fields or _integer(length) > MAX_RECORD:
                    self.damage = self.damage or "a record is damaged, and nothing after it can be read"
                    return
                if fields[b"op"] == _CHUNK:
                    # A chunk's lengths are filled in last, so they are 0 if the recorder was killed.
                    data = file.read(_integer(length) or min(self.size, MAX_RECORD))
                    compression = fields.get(b"compression", b"").decode(errors="replace")
                    size = _integer(fields.get(b"size", b"")) or MAX_RECORD // 8
                    yield self._unpack(data, compression, size), file.tell()
                else:
                    file.seek(_integer(length), 1)

    def _collect(self, records: bytes, wanted: dict[int, Channel], into: Messages) -> None:
        # This loop runs once for every message of a bag. Their headers differ only in the time, so each
        # header is parsed once and then recognised by the bytes around its time.
        known: dict[bytes, Channel | None] = {}
        at, size, time_at = 0, len(records), 0
        while at + 8 <= size:
            data = at + 8 + _LENGTH.unpack_from(records, at)[0]
            if data > size or (end := data + _LENGTH.unpack_from(records, data - 4)[0]) > size:
                self.damage = self.damage or "a chunk is damaged"
                return
            key = records[at : at + time_at] + records[at + time_at + 8 : data - 4]
            if key not in known:
                fields = _fields(records[at + 4 : data - 4])
                number = _integer(fields.get(b"conn", b""))
                if fields.get(b"op") != _MESSAGE or len(fields.get(b"time", b"")) != 8:
                    if fields.get(b"op") == _CONNECTION:
                        self.channels.setdefault(number, _channel(fields, _fields(records[data:end])))
                    at = end
                    continue
                if (found := records.index(b"time=" + fields[b"time"], at) + 5 - at) != time_at:
                    known, time_at = {}, found
                key = records[at : at + time_at] + records[at + time_at + 8 : data - 4]
                known[key] = wanted.get(number)
            if (channel := known[key]) is not None:
                seconds, nanoseconds = _TIME.unpack_from(records, at + time_at)
                into.channels.append(channel)
                into.times.append(seconds * 10**9 + nanoseconds)
                into.payloads.append(records[data:end])
            at = end


def _integer(data: bytes) -> int:
    return int.from_bytes(data, "little")


def _fields(header: bytes) -> dict[bytes, bytes]:
    fields, at = {}, 0
    while at + 4 < len(header) and (length := _integer(header[at : at + 4])):
        name, _, fields[name] = header[at + 4 : at + 4 + length].partition(b"=")
        at += 4 + length
    return fields


def _channel(record: dict[bytes, bytes], connection: dict[bytes, bytes]) -> Channel:
    text = {name: value.decode(errors="replace") for name, value in connection.items()}
    return Channel(
        topic=record.get(b"topic", b"").decode(errors="replace"),
        type=text.get(b"type", "").replace("/", "/msg/"),
        encoding="ros1",
        definition=text.get(b"message_definition", ""),
        digest=text.get(b"md5sum", ""),
        offer=(text.get(b"callerid", ""), text.get(b"latching", "")),
    )
