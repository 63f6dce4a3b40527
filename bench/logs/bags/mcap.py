"""MCAP files, the default storage of ROS 2 bags (https://mcap.dev/spec)."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bench.logs.bags.storage import MAX_RECORD, Channel, ChunkedStorage, Messages

MAGIC = b"\x89MCAP0\r\n"

_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _DATA_END = 0x02, 0x03, 0x04, 0x05, 0x06, 0x0F
_RECORD = struct.Struct("<BQ")
_MESSAGE_START = struct.Struct("<BQH4xQ")
_PAYLOAD = _MESSAGE_START.size + 8
_ENDING = struct.Struct("<BQQ12x8s")


class Mcap(ChunkedStorage):
    format = "ROS 2 bag (MCAP)"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._schemas: dict[int, tuple[str, str]] = {}
        with path.open("rb") as file:
            file.seek(max(self.size - _ENDING.size, 0))
            opcode, _, summary, magic = _ENDING.unpack(file.read().rjust(_ENDING.size))
            if (opcode, magic) != (_FOOTER, MAGIC):
                self.damage = "it ends without its index"
            elif 0 < self.size - summary <= MAX_RECORD and summary:
                file.seek(summary)
                self._collect(file.read(), {}, Messages())
        if not self.channels or not self._schemas:
            self._scan_for_channels()

    def _chunks(self) -> Iterator[tuple[bytes, int]]:
        with self.path.open("rb") as file:
            position = file.seek(len(MAGIC))
            while len(start := file.read(_RECORD.size)) == _RECORD.size:
                opcode, length = _RECORD.unpack(start)
                if opcode in (_DATA_END, _FOOTER):
                    return
                length = min(length, self.size - position)
                if opcode == 0 or length > MAX_RECORD:
                    break
                position += _RECORD.size + length
                if opcode == _CHUNK:
                    yield self._records_of(file.read(length), whole=position <= self.size), position
                elif opcode in (_SCHEMA, _CHANNEL, _MESSAGE):
                    yield start + file.read(length), position
                else:
                    file.seek(position)
        self.damage = self.damage or "a record is damaged, and nothing after it can be read"

    def _records_of(self, chunk: bytes, whole: bool) -> bytes:
        with suppress(struct.error):
            size, checksum = struct.unpack_from("<QI", chunk, 16)
            compression, at = _string(chunk, 28)
            records = self._unpack(chunk[at + 8 :], compression, size)
            if not whole or (len(records) == size and (not checksum or checksum == zlib.crc32(records))):
                return records
        self.damage = self.damage or "a chunk is damaged"
        return b""

    def _collect(self, records: bytes, wanted: dict[int, Channel], into: Messages) -> None:
        # This loop runs once for every message of a bag.
        unpack, channel_of = _MESSAGE_START.unpack_from, wanted.get
        add_channel, add_time, add_payload = into.channels.append, into.times.append, into.payloads.append
        at, size = 0, len(records)
        while at + _MESSAGE_START.size <= size:
            opcode, length, number, time = unpack(records, at)
            end = at + 9 + length
            if end > size:
                return
            if opcode != _MESSAGE:
                with suppress(struct.error):
                    self._learn(opcode, records[at + 9 : end])
            elif (channel := channel_of(number)) is not None:
                add_channel(channel)
                add_time(time)
                add_payload(records[at + _PAYLOAD : end])
            at = end

    def _learn(self, opcode: int, record: bytes) -> None:
        if opcode == _SCHEMA:
            name, at = _string(record, 2)
            definition, _ = _string(record, _string(record, at)[1])
            self._schemas[struct.unpack_from("<H", record)[0]] = name, definition
        elif opcode == _CHANNEL:
            number, schema = struct.unpack_from("<HH", record)
            topic, at = _string(record, 4)
            encoding, at = _string(record, at)
            notes, at = {}, at + 4
            while at < len(record):
                key, at = _string(record, at)
                notes[key], at = _string(record, at)
            name, definition = self._schemas.get(schema, ("", ""))
            digest, offer = notes.get("topic_type_hash", ""), notes.get("offered_qos_profiles", "")
            self.channels.setdefault(number, Channel(topic, name, encoding, definition, digest, (offer,)))


def _string(record: bytes, at: int) -> tuple[str, int]:
    end = at + 4 + struct.unpack_from("<I", record, at)[0]
    return record[at + 4 : end].decode(errors="replace"), end
