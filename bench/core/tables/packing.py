"""Compressed files, and the limit that keeps a small one from unpacking without end."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from bench.core.errors import InputError

FREE_BYTES = 128 * 2**20
MAX_PACKING = 200
"""A file may unpack to `FREE_BYTES` plus this many times its size. Measured signals pack about threefold."""

_GZIP = b"\x1f\x8b"


def check_unpacked(packed: int, unpacked: int) -> None:
    """Refuse ``packed`` bytes that unpack to ``unpacked`` ones, if that is past the limit."""
    if unpacked > FREE_BYTES + MAX_PACKING * packed:
        raise InputError(
            f"it unpacks to more than the limit of {FREE_BYTES >> 20} MB plus {MAX_PACKING} times its size"
        )


def is_gzip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_GZIP)) == _GZIP


@contextmanager
def open_text(path: Path, verbatim: bool = False) -> Iterator[tuple[IO[str], Callable[[], float]]]:
    """Yield a UTF-8 file, gzipped or not, and a function to call after each read for the share that is read.

    Args:
        verbatim: Whether to keep the line ends and a byte-order mark as they are.
    """
    size, packed = max(path.stat().st_size, 1), is_gzip(path)
    with path.open("rb") as raw:
        stream = gzip.GzipFile(fileobj=raw) if packed else raw

        def share_read() -> float:
            check_unpacked(raw.tell(), stream.tell())
            return min(raw.tell() / size, 1.0)

        try:
            # Unpacking alone is many times quicker than parsing, so a file that starts as a bomb is tried.
            while packed and stream.read(2**20) and stream.tell() > MAX_PACKING * (raw.tell() - 2**17):
                share_read()
            stream.seek(0)
            encoding, newline = ("utf-8", "") if verbatim else ("utf-8-sig", None)
            yield io.TextIOWrapper(stream, encoding, newline=newline), share_read
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"the gzip file is cut short or damaged ({error})", path) from None
        except InputError as error:
            raise InputError(error.message, error.where or path) from None
