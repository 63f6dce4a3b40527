"""A bag as one run of messages, however it was split, compressed or cut. Its folder is left untouched."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.core.display import listed
from bench.core.errors import InputError, RunError
from bench.core.files import read_text, reading
from bench.core.problems import ProblemLog
from bench.core.yamlfile import parse_yaml
from bench.logs.bags import mcap, ros1, sqlite
from bench.logs.bags.ordering import in_time_order
from bench.logs.bags.storage import MAX_RECORD, Messages, Storage, decompressor, zstd

MAX_PACKING = 1000
"""How many times its size a compressed file may unpack to, beyond `MAX_RECORD`."""

_ZSTD = b"\x28\xb5\x2f\xfd"
_BAG_NAME = re.compile(r".*\.(mcap|db3|bag|bag\.active)(\.zstd?)?", re.IGNORECASE)
_METADATA = "metadata.yaml"


def is_bag(path: Path) -> bool:
    """Whether a path is named as a bag, or holds one."""
    named = path.name == _METADATA or _BAG_NAME.fullmatch(path.name) is not None
    return named or path.is_dir() or _magic(path).startswith((mcap.MAGIC, ros1.MAGIC, sqlite.MAGIC))


class Bag:
    """The files of one recording, in order.

    Attributes:
        channels: Every topic's channels, each once.
    """

    def __init__(self, path: Path) -> None:
        self._scratch: list[TemporaryDirectory[str]] = []
        self._losses: list[str] = []
        path = path.parent if path.name == _METADATA else path
        with reading(path):
            self.files: list[Storage] = []
            paths = self._list(path) if path.is_dir() else [path]
            for each in paths:
                try:
                    self.files.append(self._open(each))
                except InputError as error:
                    # A recorder that is killed just after a split leaves an empty last file.
                    if not self.files:
                        raise
                    self._losses.append(f"{each.name}: {error.message}")
        self.channels = list(
            dict.fromkeys(channel for file in self.files for channel in file.channels.values())
        )

    def messages(self, topics: Collection[str]) -> Iterator[Messages]:
        """Yield the messages on these topics in blocks, unpacked, in the order of their recording times."""
        return in_time_order(self._as_stored(topics))

    def _as_stored(self, topics: Collection[str]) -> Iterator[Messages]:
        for index, file in enumerate(self.files):
            with reading(file.path):
                for block in file.messages(topics):
                    if block.payloads[0].startswith(_ZSTD):
                        block.payloads = [_unpacked(payload) for payload in block.payloads]
                    block.done = (index + block.done) / len(self.files)
                    yield block

    def report_damage(self, problems: ProblemLog) -> None:
        """Note what is missing from the recording, as far as it has been read."""
        for loss in self._losses + [f"{file.path.name}: {file.damage}" for file in self.files if file.damage]:
            problems.add("truncated", "the recording is truncated or damaged; what is there was read", loss)

    def _list(self, folder: Path) -> list[Path]:
        if names := _listed_files(folder / _METADATA):
            self._losses += [f"{name} is missing" for name in names if not (folder / name).is_file()]
            if found := [folder / name for name in names if (folder / name).is_file()]:
                return found
            self._losses.clear()  # the files were renamed
        files = [path for path in folder.iterdir() if _BAG_NAME.fullmatch(path.name) and path.is_file()]
        # A packed file may have been unpacked beside itself.
        files = [path for path in files if path.with_suffix("") not in files]
        if not files:
            raise InputError("the folder holds no .mcap, .db3 or .bag file")
        if len({re.sub(r"(_[\d-]{19})?_\d+$", "", path.name.partition(".")[0]) for path in files}) > 1:
            raise InputError(
                f"the folder holds several recordings; name one of {listed(sorted(p.name for p in files))}"
            )
        if not names and not _magic(files[0]).startswith(ros1.MAGIC):
            self._losses.append(f"{_METADATA} is missing or unreadable, as when the recorder is killed")
        return sorted(files, key=lambda path: re.sub(r"\d+", lambda number: number[0].zfill(20), path.name))

    def _open(self, path: Path) -> Storage:
        if _magic(path).startswith(_ZSTD):
            path = self._unpack(path)
        magic = _magic(path)
        if magic.startswith(mcap.MAGIC):
            return mcap.Mcap(path)
        if magic.startswith(ros1.MAGIC):
            return ros1.Ros1(path)
        if not magic.startswith(sqlite.MAGIC):
            raise InputError("not an MCAP, SQLite or ROS 1 bag file" if magic else "the file is empty")
        return sqlite.Sqlite(path, self._scratch_folder)

    def _unpack(self, path: Path) -> Path:
        plain = self._scratch_folder() / path.stem
        limit = MAX_RECORD + MAX_PACKING * path.stat().st_size
        try:
            with zstd().open(path) as packed, plain.open("wb") as file:
                while data := packed.read1(2**17):
                    file.write(data)
                    if file.tell() > limit:
                        raise InputError(f"it unpacks to more than the limit of {limit:,} bytes")
        except (EOFError, zstd().ZstdError):
            self._losses.append(f"{path.name} cannot be unpacked to its end")
        except OSError as error:
            raise RunError(f"{path} could not be unpacked into {plain.parent}: {error.strerror}") from None
        return plain

    def _scratch_folder(self) -> Path:
        self._scratch.append(TemporaryDirectory(prefix="bench-bag-"))  # removed when the bag is dropped
        return Path(self._scratch[-1].name)


def _magic(path: Path) -> bytes:
    with reading(path), path.open("rb") as file:
        return file.read(16)


def _listed_files(metadata: Path) -> list[str]:
    """The files that a bag's metadata lists. The rest of it repeats what they hold, and is slow to parse."""
    with suppress(InputError, TypeError):
        text = read_text(metadata, 2**26)
        if entry := re.search(r"^ *relative_file_paths:.*?(?=^ *\w+:|\Z)", text, re.MULTILINE | re.DOTALL):
            return [Path(name).name for name in parse_yaml(entry[0], metadata)["relative_file_paths"]]
    return []


def _unpacked(payload: bytes) -> bytes:
    """A message that was compressed on its own; if that fails, it is reported as undecodable."""
    try:
        return decompressor("zstd").decompress(payload, MAX_RECORD)
    except zstd().ZstdError:
        return payload
