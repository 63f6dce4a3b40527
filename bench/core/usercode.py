"""A user's Python: read without running it, carried to workers as text, and blamed by file and line."""

import ast
import builtins
import importlib
import linecache
import os
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from hashlib import sha256
from importlib.machinery import ModuleSpec
from importlib.util import decode_source, find_spec
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, ValidationInfo

from bench.core.errors import InputError, unknown
from bench.core.files import check_size, reading
from bench.core.settings import resolve

MAX_BYTES = 10_000_000
"""Of one source file."""
FORMS = "FILE.py:NAME or module:NAME"


def _anchored(reference: str, info: ValidationInfo) -> str:
    place, _, name = reference.rpartition(":")
    if not _is_reference(place, name):
        raise ValueError(f"expected {FORMS}, not {reference!r:.80}")
    return f"{_file_of(place, resolve(Path(), info)) or place}:{name}"


PythonName = Annotated[str, AfterValidator(_anchored)]
"""``FILE.py:NAME``, relative to the file in which it stands, or ``module:NAME``."""


class Source(NamedTuple):
    """One module. A folder without ``__init__.py`` is a package with no text."""

    path: str
    text: str
    is_package: bool = False


@dataclass(frozen=True)
class Code:
    """A class or function of the user's. It can be pickled, and then needs none of their files.

    Attributes:
        module: The dotted name of the module that defines ``name``.
        sources: That module and those beside it that it imports, by name. Empty for an installed module.
        digest: Changes whenever the code is edited.
    """

    module: str
    name: str
    sources: Mapping[str, Source]
    digest: str

    @classmethod
    def read(cls, reference: str) -> "Code":
        """Read and parse ``FILE.py:NAME`` or ``module:NAME``, without running any of it."""
        place, _, name = reference.rpartition(":")
        if not _is_reference(place, name):
            raise InputError(f"expected {FORMS}, not {reference!r:.80}")
        if (path := _file_of(place, Path.cwd())) is None:
            return cls(place, name, {}, _installed_digest(place))
        root = path.parent
        while (root / "__init__.py").is_file() and root != root.parent:
            root = root.parent
        module = ".".join([*path.parent.relative_to(root).parts, path.stem.replace(".", "_")])
        sources = _with_imports(root, module, path)
        _check_defines(sources[module], name)
        return cls(module, name, sources, sha256(repr(sources).encode()).hexdigest())

    def __str__(self) -> str:
        place = Path(self.sources[self.module].path).name if self.sources else self.module
        return f"{place}:{self.name}"

    def load(self, *methods: str) -> Any:
        """Run the module, once in each process, and return the callable, which must have ``methods``."""
        package = f"_bench_user_{self.digest[:16]}"
        if self.sources and package not in sys.modules:
            _Importer(package, self).install()
        with self.running("while it was imported"):
            module = importlib.import_module(f"{package}.{self.module}" if self.sources else self.module)
        found = getattr(module, self.name, None)
        if not callable(found):
            raise InputError(f"the module has no class or function {self.name!r}", self)
        for method in methods:
            if isinstance(found, type) and not hasattr(found, method):
                raise InputError(f"the class needs a method {method!r}", self)
        return found

    @contextmanager
    def running(self, when: str) -> Iterator[None]:
        """A block that calls this code. What it prints goes to stderr, which keeps ``--json`` clean."""
        try:
            with redirect_stdout(sys.stderr):
                yield
        except (Exception, SystemExit) as error:
            raise self.blame(error, when) from error

    def blame(self, error: BaseException, when: str) -> InputError:
        """What this code raised, placed at the innermost of its own lines."""
        paths, top = {source.path for source in self.sources.values()}, self.module.partition(".")[0]
        places = [
            f"{_shown(frame.f_code.co_filename)}:{line}"
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_code.co_filename in paths
            or (not paths and frame.f_globals.get("__name__", "").partition(".")[0] == top)
        ]
        cause = ": ".join(filter(None, (type(error).__name__, str(error))))
        return InputError(f"{cause} ({when})", places[-1] if places else self)


def at_time(seconds: float) -> str:
    """The moment of an error, for `Code.blame`."""
    return f"at {seconds:.3f} s of simulated time"


def _is_reference(place: str, name: str) -> bool:
    return name.isidentifier() and (place.endswith(".py") or all(map(str.isidentifier, place.split("."))))


def _file_of(place: str, folder: Path) -> Path | None:
    """The file that ``place`` names, or None for a module that must be an installed one."""
    if place.endswith(".py"):
        return (folder / Path(place).expanduser()).resolve()
    stem = folder.joinpath(*place.split("."))
    return next((path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()), None)


def _shown(path: str) -> str:
    return path.removeprefix(f"{Path.cwd()}{os.sep}")


def _installed_digest(module: str) -> str:
    """Covers the files of the whole top-level package. Looking that up imports nothing."""
    top = module.partition(".")[0]
    if top in sys.modules and sys.modules[top].__spec__ is None:  # a script or a notebook
        return sha256(os.urandom(16)).hexdigest()
    if (spec := find_spec(top)) is None:
        raise InputError(f"the module {top!r} is not installed; to name a file, write FILE.py:NAME")
    files = [path for folder in spec.submodule_search_locations or () for path in Path(folder).rglob("*.py")]
    files = files or ([Path(spec.origin)] if spec.origin and spec.has_location else [])
    return sha256(b"".join(path.read_bytes() for path in sorted(files))).hexdigest()


def _parsed(source: Source) -> ast.Module:
    try:
        return ast.parse(source.text, source.path)
    except (SyntaxError, ValueError) as error:
        message, line = getattr(error, "msg", error), getattr(error, "lineno", None) or 1
        raise InputError(f"SyntaxError: {message}", f"{_shown(source.path)}:{line}") from None


def _source(path: Path, is_package: bool = False) -> Source:
    shown = Path(_shown(str(path)))
    check_size(shown, MAX_BYTES)
    with reading(shown):
        try:
            return Source(str(path), decode_source(path.read_bytes()), is_package)
        except SyntaxError as error:
            raise InputError(f"{error.msg}; save it as UTF-8", shown) from None


def _with_imports(root: Path, module: str, path: Path) -> dict[str, Source]:
    """A module and every module under ``root`` that it imports, directly or not."""
    sources, home = {module: _source(path)}, module.rpartition(".")[0]
    waiting = [module]
    for name in waiting:
        package = name if sources[name].is_package else name.rpartition(".")[0]
        for imported in [package, *_imported_names(_parsed(sources[name]), package, home)]:
            parts = imported.split(".")
            for dotted in (".".join(parts[:count]) for count in range(1, len(parts) + 1)):
                if dotted not in sources:
                    if (found := _local_source(root, dotted)) is None:
                        break
                    sources[dotted] = found
                    waiting.append(dotted)
    return sources


def _imported_names(tree: ast.Module, package: str, home: str) -> Iterator[str]:
    """Each module that an import statement may mean. A plain import is also sought in ``home``."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = [".".join(filter(None, (node.module, alias.name))) for alias in node.names]
        else:
            continue
        if level := getattr(node, "level", 0):
            parts = package.split(".")
            starts = [parts[: len(parts) - level + 1]]
        else:
            names = [name for name in names if not _is_reserved(name)]
            starts = [[home], []]
        yield from (".".join(filter(None, (*start, name))) for start in starts for name in names)


def _is_reserved(module: str) -> bool:
    """Whether no file of the user's may stand in for this module."""
    return module.partition(".")[0] in {"bench", *sys.stdlib_module_names}


def _local_source(root: Path, module: str) -> Source | None:
    if not module:
        return None
    folder = root.joinpath(*module.split("."))
    if path := _file_of(module, root):
        return _source(path, is_package=path.parent == folder)
    # As in Python itself, a bare folder gives way to an installed package of the same name.
    if folder.is_dir() and ("." in module or not getattr(find_spec(module), "origin", None)):
        return Source(str(folder), "", is_package=True)
    return None


def _check_defines(source: Source, name: str) -> None:
    """Refuse a name that no statement of the module binds."""
    defined, bound = [], set()
    for node in ast.walk(_parsed(source)):
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            bound.add(node.name)
            defined += [node.name] * (node.col_offset == 0)
        elif isinstance(node, ast.alias):
            bound.add(node.asname or node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            bound.add(node.id)
    if name not in bound and "*" not in bound:
        raise InputError(unknown("class or function", name, defined), _shown(source.path))


class _Importer:
    """Imports one `Code`'s modules from its text, inside a private package.

    So two scenarios can each have their own ``helpers.py``, and an edited file is never taken from a cache.
    """

    def __init__(self, package: str, code: Code) -> None:
        self._package, self._sources = package, code.sources
        self._home = code.module.rpartition(".")[0]

    def install(self) -> None:
        sys.modules[self._package] = root = ModuleType(self._package)
        root.__path__ = []
        sys.meta_path.append(self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, _, module = name.partition(".")
        if package != self._package or (source := self._sources.get(module)) is None:
            return None
        return ModuleSpec(name, self, origin=source.path, is_package=source.is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Python's default."""

    def exec_module(self, module: ModuleType) -> None:
        path, text, _ = self._sources[module.__name__.partition(".")[2]]
        linecache.cache[path] = (len(text), None, text.splitlines(keepends=True), path)
        vars(module).update(__file__=path, __builtins__=vars(builtins) | {"__import__": self._import})
        exec(compile(text, path, "exec"), vars(module))

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        """`__import__`, with the modules beside the user's file first."""
        plain: Callable[..., ModuleType] = builtins.__import__
        top = name.partition(".")[0]
        for start in (f"{self._home}.".lstrip("."), ""):
            if not level and not _is_reserved(name) and start + top in self._sources:
                module = plain(f"{self._package}.{start}{name}", globals, locals, fromlist)
                return module if fromlist else sys.modules[f"{self._package}.{start}{top}"]
        return plain(name, globals, locals, fromlist, level)
