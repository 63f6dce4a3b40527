"""The one format of trained models: a ZIP of JSON and plain arrays, which cannot run code."""

import json
import math
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.core.errors import InputError
from bench.core.files import reading, writing

FORMAT = "arm-testbench model"
MAX_BYTES = 512 * 2**20
"""The most that a model's contents may take once unpacked."""

_HEADER = "model.json"


@dataclass(frozen=True)
class ModelFile:
    """A model's contents.

    Attributes:
        kind: What sort of model it is, such as ``monitor``.
        meta: Anything that JSON can hold.
        arrays: Numeric or string arrays, by name.
        version: The version of this kind's contents. Each kind counts its own.
    """

    kind: str
    meta: Mapping[str, Any]
    arrays: Mapping[str, NDArray]
    version: int = 1

    def group(self, prefix: str) -> dict[str, NDArray]:
        """The arrays whose names begin with ``prefix``, by the rest of their names."""
        return {
            name.removeprefix(prefix): self.arrays[name] for name in self.arrays if name.startswith(prefix)
        }

    def save(self, path: Path) -> None:
        """Write the file whole, or not at all. Equal contents give equal bytes."""
        header = {"format": FORMAT, "version": self.version, "kind": self.kind, "meta": self.meta}
        with writing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
            archive.writestr(_member(_HEADER), json.dumps(header, indent=1))
            for name, array in self.arrays.items():
                with archive.open(_member(f"{name}.npy"), "w") as member:
                    np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


@contextmanager
def open_model(path: Path, *kinds: str, newest: int | Mapping[str, int] = 1) -> Iterator[ModelFile]:
    """Read a model of one of ``kinds``, up to the version ``newest``. A kind that a mapping omits is at 1.

    Build the object inside the block: a missing entry or a wrong shape is then reported as a damaged file.
    """
    versions = {kind: newest if isinstance(newest, int) else newest.get(kind, 1) for kind in kinds}
    try:
        with reading(path), zipfile.ZipFile(path) as archive:
            model = _read(archive, path, versions)
        yield model
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        LookupError,
        ValueError,
        TypeError,
    ) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
        raise InputError(f"not a model file, or a damaged one ({cause})", path) from None


def _member(name: str) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(name)  # dated 1980, not now
    member.compress_type = zipfile.ZIP_DEFLATED
    return member


def _read(archive: zipfile.ZipFile, path: Path, versions: Mapping[str, int]) -> ModelFile:
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise InputError(f"the model unpacks to more than the limit of {MAX_BYTES:,} bytes", path)
    header = json.loads(archive.read(_HEADER))
    if header["format"] != FORMAT:
        raise ValueError("another program wrote it")
    kind, version = header["kind"], header["version"]
    if kind not in versions:
        needed = " or ".join(map(repr, versions))
        raise InputError(f"this model's kind is {kind!r}, but {needed} is needed", path)
    if version > versions[kind]:
        raise InputError(f"the model has format version {version}; upgrade arm-testbench", path)
    arrays = {
        member.filename.removesuffix(".npy"): _read_array(archive, member)
        for member in archive.infolist()
        if member.filename != _HEADER
    }
    return ModelFile(kind, header["meta"], arrays, version)


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> NDArray:
    with archive.open(member) as stream:
        # NumPy allocates what the header claims before it reads anything.
        np.lib.format.read_magic(stream)
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        if math.prod(shape) * dtype.itemsize > member.file_size:
            raise ValueError(f"{member.filename} claims more values than it holds")
        stream.seek(0)
        return np.lib.format.read_array(stream, allow_pickle=False)
