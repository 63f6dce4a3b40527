"""Which code produced a result."""

import platform
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

import bench

_LIBRARIES = ("pybullet", "pin", "numpy", "scipy", "scikit-learn", "numba")


@cache
def versions() -> dict[str, str]:
    """The versions of the bench, Python, the libraries that compute, and any plugins."""
    found = {"arm-testbench": bench.__version__, "python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):  # A build from conda or apt may go by another name.
            found[name] = metadata.version(name)
    return found | {plugin.dist.name: plugin.dist.version for plugin in _plugins() if plugin.dist}


@cache
def fingerprint() -> str:
    """A digest of `versions` and of the source itself, which may be edited without a new version."""
    sources = sorted(Path(bench.__file__).parent.rglob("*.py"))
    sources += [
        Path(spec.origin) for plugin in _plugins() if (spec := find_spec(plugin.module)) and spec.origin
    ]
    digest = sha256(repr(versions()).encode())
    for source in sources:
        digest.update(source.read_bytes())
    return digest.hexdigest()


@cache
def _plugins() -> list[metadata.EntryPoint]:
    everything = metadata.entry_points()
    groups = sorted(group for group in everything.groups if group.startswith("bench."))
    return [plugin for group in groups for plugin in everything.select(group=group)]
