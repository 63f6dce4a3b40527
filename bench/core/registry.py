"""Named implementations that are found in a package or through entry points."""

import pkgutil
from collections.abc import Callable
from importlib import import_module
from importlib.metadata import entry_points
from typing import Generic, TypeVar, cast

from bench.core.errors import InputError, unknown

T = TypeVar("T")
S = TypeVar("S")


class Registry(Generic[T]):
    """The implementations of one contract, imported only when they are asked for.

    A module registers what it defines with ``@REGISTRY.register("name")``. A module named as its entry
    (with ``_`` for ``-``) is found without importing its neighbours.

    Args:
        what: What an entry is called in messages, such as ``"fault kind"``.
        package: The package that holds the built-in modules.
        group: The entry-point group in which other distributions name their modules.
    """

    def __init__(self, what: str, package: str, group: str) -> None:
        self.what = what
        self._package = package
        self._group = group
        self._entries: dict[str, T] = {}
        self._complete = False

    def register(self, name: str) -> Callable[[S], S]:
        """A decorator that enters a class or function under ``name``."""

        def enter(entry: S) -> S:
            if name in self._entries:
                raise InputError(f"the {self.what} {name!r} is registered twice; rename the plugin's")
            self._entries[name] = cast(T, entry)
            return entry

        return enter

    def get(self, name: str) -> T:
        """The entry of that name, or an `InputError` that lists the choices."""
        if name not in self._entries and (module := name.replace("-", "_")) in self._modules():
            import_module(f"{self._package}.{module}")
        if name not in self._entries and name not in self.all():
            raise InputError(unknown(self.what, name, self.all()))
        return self._entries[name]

    def all(self) -> dict[str, T]:
        """Every entry, built in or from a plugin, in alphabetical order."""
        if not self._complete:
            for module in self._modules():
                import_module(f"{self._package}.{module}")
            for plugin in entry_points(group=self._group):
                try:
                    plugin.load()
                except Exception as error:
                    raise InputError(f"cannot load the plugin {plugin.value}: {error}") from error
            self._complete = True
        return dict(sorted(self._entries.items()))

    def _modules(self) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(import_module(self._package).__path__)]
