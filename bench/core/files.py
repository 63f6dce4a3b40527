"""Reading text, and writing so that nothing is ever half-written."""

import errno
import fcntl
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.core.errors import InputError, RunError

PathLike = str | os.PathLike[str]

_SCRATCH = ".partial-"
_WRONG_PLACE = {
    errno.EACCES,
    errno.EPERM,
    errno.EROFS,
    errno.ENOTDIR,
    errno.EISDIR,
    errno.EEXIST,
    errno.ENOENT,
    errno.ENAMETOOLONG,
}


def shipped(folder: str) -> Path:
    """The built-in ``urdf`` or ``scenarios`` folder, in a wheel or in a checkout."""
    package = Path(__file__).resolve().parents[1]
    in_wheel = package / "data" / folder
    return in_wheel if in_wheel.is_dir() else package.parent / folder


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a failure to open or decode ``path`` into an `InputError`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror or error}", path) from None
    except UnicodeDecodeError as error:
        byte = error.object[error.start]
        raise InputError(f"not UTF-8 text (it holds the byte {byte:#04x}); save it as UTF-8", path) from None


def check_size(path: Path, max_bytes: int) -> None:
    """Refuse a file that is missing or larger than ``max_bytes``."""
    with reading(path):
        size = path.stat().st_size
    if size > max_bytes:
        raise InputError(f"the file has {size:,} bytes; the limit is {max_bytes:,}", path)


def read_text(path: Path, max_bytes: int) -> str:
    """The text of a UTF-8 file, with or without a byte-order mark."""
    check_size(path, max_bytes)
    with reading(path):
        return path.read_text(encoding="utf-8-sig")


def protect_inputs(output: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse an output that is one of the inputs, or a folder that holds one."""
    for source in inputs:
        if source and source.exists() and output.exists():
            resolved = source.resolve()
            if any(output.samefile(place) for place in (resolved, *resolved.parents)):
                raise InputError(
                    f"writing here would overwrite the input {source}; choose another path", output
                )


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, and move it to ``path`` once the block has succeeded.

    A file replaces an older file. An existing folder is never replaced: it may hold a user's files.
    """
    if path.exists() and not path.is_file():
        raise InputError("a folder or device of this name exists; choose another path", path)
    with writing_errors(path), scratch_folder(path.parent) as scratch:
        yield scratch / path.name
        (scratch / path.name).replace(path)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A hidden folder in ``parent`` for the length of the block. It is locked, to show that it is in use."""
    with ExitStack() as stack:
        with writing_errors(parent):
            parent.mkdir(parents=True, exist_ok=True)
            scratch = Path(stack.enter_context(TemporaryDirectory(prefix=_SCRATCH, dir=parent)))
        stack.enter_context(locked(scratch))
        yield scratch


def remove_abandoned_scratch(parent: Path) -> None:
    """Remove the scratch folders of processes that were killed. Their locks died with them."""
    for scratch in parent.glob(_SCRATCH + "[a-z0-9_]" * 8):  # as tempfile names them
        with locked(scratch, wait=False) as abandoned:
            if abandoned:
                shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def locked(folder: Path, wait: bool = True) -> Iterator[bool]:
    """Hold a folder's advisory lock, and yield whether that worked: some file systems have no locks."""
    with ExitStack() as stack:
        held = False
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            held = True
        yield held


@contextmanager
def writing_errors(path: Path) -> Iterator[None]:
    """Turn a place that cannot be written into an `InputError`, and a full disk into a `RunError`."""
    try:
        yield
    except OSError as error:
        if error.errno in _WRONG_PLACE:
            raise InputError(f"cannot write here: {error.strerror}", path) from None
        raise RunError(f"{path}: could not be written: {error.strerror or error}") from None


def write_text(path: Path, text: str) -> None:
    """Write a UTF-8 file whole, or not at all."""
    with writing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="replace")
