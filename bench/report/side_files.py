"""The recordings, models and tables beside a report, and the proof that a run made them."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from bench.core.errors import InputError
from bench.core.files import protect_inputs, write_text
from bench.core.outputs import MANIFEST, check_output, read_manifest


def replace_side_files(home: Path, drafts: Path | None, inputs: Sequence[Path], force: bool) -> None:
    """Move the files of ``drafts`` into ``home``, in place of all that the last run wrote there.

    Raises:
        InputError: Before any change, if something that no run made is in the way.
    """
    older = _made_by_a_run(home)
    new = {path.relative_to(drafts): _digest(path) for path in _files_in(drafts)} if drafts else {}
    for name in new:
        check_output(home / name, inputs, force or name in older)
        _check_folder(home, name.parent, older, force)
    kept = {name: digest for name, digest in older.items() if _is_read(home / name, inputs)}
    for name in older.keys() - kept.keys():
        (home / name).unlink()
        for parent in name.parents[:-1]:
            with suppress(OSError):  # A folder that holds anything else stays.
                (home / parent).rmdir()
    if listed := {str(name): digest for name, digest in (kept | new).items()}:
        write_text(home / MANIFEST, json.dumps(listed, indent=1))
    else:
        (home / MANIFEST).unlink(missing_ok=True)
    if drafts:
        for name in new:
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (drafts / name).replace(home / name)


def _made_by_a_run(home: Path) -> dict[Path, str]:
    """The listed files that lie within ``home``. One that was edited since is the user's."""
    if not (listed := read_manifest(home)):
        return {}
    names = (path.relative_to(home) for path in _files_in(home))
    return {
        name: digest for name in names if (digest := listed.get(str(name))) and digest == _digest(home / name)
    }


def _check_folder(home: Path, folder: Path, older: dict[Path, str], force: bool) -> None:
    """A bag is a folder, so files are not even added to one that is the user's."""
    if force or not folder.parts or any(folder in name.parents for name in older):
        return
    if (home / folder).is_file() or any((home / folder).glob("[!.]*")):
        cure = "move it, choose another --out, or write into it with --force"
        raise InputError(f"this exists, and no run made it; {cure}", home / folder)


def _is_read(path: Path, inputs: Sequence[Path]) -> bool:
    try:
        protect_inputs(path, inputs)
    except InputError:
        return True
    return path.parent.resolve() in (source.resolve() for source in inputs)


def _files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
