"""What a Parquet file says that it unpacks to. Polars does not tell, and decodes a row of any length.

The footer is a Thrift struct in the compact protocol. The field numbers are those of parquet.thrift.
"""

import io
import os
from pathlib import Path
from typing import Any

_ROW_GROUPS, _COLUMNS, _METADATA, _VALUES, _UNCOMPRESSED = 4, 1, 3, 5, 6
_TRUE, _FALSE, _BYTE, _DOUBLE, _BINARY, _LIST, _SET, _STRUCT = 1, 2, 3, 7, 8, 9, 10, 12
_MAGIC = b"PAR1"


def unpacked_bytes(path: Path) -> int:
    """The bytes that the largest column of a row group takes in memory."""
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - 8, 0))
        ending = file.read()
        length = int.from_bytes(ending[:4], "little")
        if ending[4:] != _MAGIC or length > size - 12:
            raise ValueError("it does not end with its index")
        file.seek(size - 8 - length)
        footer = _value(io.BytesIO(file.read(length)), _STRUCT)
    columns = (column[_METADATA] for group in footer[_ROW_GROUPS] for column in group[_COLUMNS])
    return max((max(8 * column[_VALUES], column[_UNCOMPRESSED]) for column in columns), default=0)


def _value(stream: io.BytesIO, kind: int) -> Any:
    if kind == _STRUCT:
        fields, number = {}, 0
        while start := stream.read(1)[0]:
            number = number + (start >> 4) if start >> 4 else _value(stream, 4)
            fields[number] = None if start & 15 in (_TRUE, _FALSE) else _value(stream, start & 15)
        return fields
    if kind in (_LIST, _SET):
        start = stream.read(1)[0]
        return [
            _value(stream, start & 15) for _ in range(_varint(stream) if start >> 4 == 15 else start >> 4)
        ]
    if kind == _BINARY:
        return stream.read(_varint(stream))
    if kind in (_TRUE, _FALSE, _BYTE, _DOUBLE):
        return stream.read(8 if kind == _DOUBLE else 1)[0]
    zigzag = _varint(stream)
    return zigzag >> 1 ^ -(zigzag & 1)


def _varint(stream: io.BytesIO) -> int:
    number = 0
    for shift in range(0, 70, 7):
        byte = stream.read(1)[0]
        number |= (byte & 127) << shift
        if byte < 128:
            return number
    raise ValueError("its index is garbled")
