"""What a command may replace: an earlier output of its own sort, and with ``force`` anything but an input."""

import json
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from bench.core.errors import InputError
from bench.core.files import PathLike, protect_inputs, writing_errors

MANIFEST = ".bench-files.json"
"""Beside a report: the SHA-256 of each further file that its run wrote, by relative path."""

_HEAD_BYTES = 2**16
"""How much of a file is searched for the mark of the command that wrote it."""
_MAX_HEADER_BYTES = 2**26


@dataclass(frozen=True)
class Sort:
    """A sort of output: its name in a message, and the test that a file is one. The test may raise."""

    name: str
    test: Callable[[Path], bool]

    def includes(self, path: Path) -> bool:
        try:
            return self.test(path)
        except (InputError, OSError, ValueError, LookupError, TypeError, zipfile.BadZipFile, zlib.error):
            return False


def model_of_kind(kind: str) -> Sort:
    """The model files whose `ModelFile.kind` is ``kind``."""

    def test(path: Path) -> bool:
        with zipfile.ZipFile(path) as archive, archive.open("model.json") as header:
            return json.loads(header.read(_MAX_HEADER_BYTES))["kind"] == kind

    return Sort(f"a model of the kind {kind!r}", test)


def table_with(name: str, *columns: str) -> Sort:
    """The tables that have all of these columns. Choose ones that only the command's own output has."""

    def test(path: Path) -> bool:
        from bench.core.tables import read_blocks

        return set(columns) <= set(next(read_blocks(path)).header)

    return Sort(name, test)


def marked_with(name: str, mark: str) -> Sort:
    """The text files that hold ``mark`` near their start, such as a comment that the command writes."""

    def test(path: Path) -> bool:
        with path.open("rb") as file:
            return mark.encode() in file.read(_HEAD_BYTES)

    return Sort(name, test)


def read_manifest(folder: Path) -> dict[str, str]:
    """The `MANIFEST` of a folder; empty if there is none."""
    try:
        return dict(json.loads((folder / MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def is_output_of_a_run(path: Path, searched: Path | None) -> bool:
    """Whether a run wrote this file into a folder of results that lies below the ``searched`` path."""
    below = (folder for folder in path.parents if searched is None or searched in folder.parents)
    return any(str(path.relative_to(folder)) in read_manifest(folder) for folder in below)


def paths_among(values: Iterable[object]) -> list[Path]:
    """The values that name a file, without the arrays, loaded models and Nones that may stand for one."""
    return [Path(value) for value in values if isinstance(value, str | os.PathLike)]


def check_output(
    path: PathLike | None, inputs: Iterable[object], force: bool = False, replaces: Sort | None = None
) -> None:
    """Refuse, before the work begins, an output that would destroy something. Nothing is changed.

    Args:
        path: The file to be written, if any.
        inputs: What the command reads, which not even ``force`` replaces.
        replaces: The sort of earlier output that is replaced without ``force``. Default: none.
    """
    if path is None:
        return
    path = Path(path)
    with writing_errors(path):
        protect_inputs(path, paths_among(inputs))
        if not path.exists():
            return
        if not path.is_file():
            raise InputError("a folder or device of this name exists; choose another path", path)
        # An empty file has nothing to lose, and is what mktemp hands to a script.
        if force or not path.stat().st_size or (replaces and replaces.includes(path)):
            return
    other = f" and is not {replaces.name}" if replaces else ""
    raise InputError(f"this file exists{other}; choose another path, or replace it with --force", path)
