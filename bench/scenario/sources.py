"""Finding scenario files: by path, by folder, or by built-in name."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from bench.core.errors import InputError, unknown
from bench.core.files import PathLike, reading, shipped
from bench.core.outputs import is_output_of_a_run
from bench.core.yamlfile import read_document

SUFFIXES = (".yaml", ".yml")


def built_in() -> dict[str, Path]:
    """The scenarios that ship with the bench, by name."""
    return {path.stem: path for path in sorted(shipped("scenarios").glob("*.yaml"))}


def find(sources: Iterable[PathLike]) -> dict[Path, str]:
    """The files that ``sources`` name, each once, with the word that names it on a command line."""
    found: dict[Path, tuple[Path, str]] = {}
    for source in sources:
        for path, word in _expand(Path(source)):
            found.setdefault(path.resolve(), (path, word))
    if not found:
        raise InputError("no scenario was given")
    return dict(found.values())


def is_profile(path: Path) -> bool:
    """Whether a YAML file is a robot profile, which may lie among scenarios.

    Anything else counts as a scenario, so that a broken one is reported rather than passed over.
    """
    from bench.logs.profile import Profile

    try:
        keys = set(read_document(path).data)
    except InputError:
        return False
    return keys <= set(Profile.model_fields) and bool(keys - {"version", "robot", "tip", "rate"})


def _expand(source: Path) -> list[tuple[Path, str]]:
    with reading(source):
        if source.is_file():
            return [(source, str(source))]
        if path := built_in().get(str(source)):
            return [(path, path.stem)]
        if not source.is_dir():
            if source.suffix or len(source.parts) > 1:
                raise InputError("no such file or folder", source)
            raise InputError(unknown("file, folder or built-in scenario", str(source), built_in()))
        files = [path for path in _walk(source, set()) if _may_be_scenario(path, source)]
    if not files:
        raise InputError("the folder holds no scenario (*.yaml or *.yml)", source)
    return [(path, str(path)) for path in files]


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """The files below a folder, hidden ones aside. Links are followed, but no folder is entered twice."""
    seen.add(folder.resolve())
    for path in sorted(path for path in folder.iterdir() if not path.name.startswith(".")):
        if not path.exists() and path.suffix.lower() in ("", *SUFFIXES):
            raise InputError(f"this link leads to {path.readlink()}, which does not exist", path)
        if not path.is_dir():
            yield path
        elif path.resolve() not in seen and path.resolve() not in folder.resolve().parents:
            yield from _walk(path, seen)


def _may_be_scenario(path: Path, root: Path) -> bool:
    if path.suffix.lower() not in SUFFIXES or path.name == "metadata.yaml":  # that of a bag
        return False
    # A search leaves scenarios among its results that fail on purpose.
    return not is_output_of_a_run(path, root) and not is_profile(path)
