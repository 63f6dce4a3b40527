"""The entry point of arm-testbench's pytest plugin, which collects scenario files as tests.

pytest loads it in every project that has the bench installed. So it stands outside the package, whose name a
project's own ``bench.py`` would shadow, and it imports the package only for a file that may be a scenario.
"""

import re
from importlib.util import find_spec
from pathlib import Path

import pytest

_TOP_LEVEL = re.compile(rb"""^(?:\xef\xbb\xbf)?["']?(\w+)["']?[ \t]*:[ \t]*["']?(\w*)""", re.MULTILINE)
_TELLING_KEYS = {"expect", "sweep", "robot", "seed"}
_MAX_BYTES = 2**20


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--bench-out", metavar="DIR", help="write the reports of scenarios into this folder")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.File | None:
    if file_path.suffix.lower() not in (".yaml", ".yml"):
        return None
    keys, named = _top_level(file_path), parent.session.isinitpath(file_path)
    surely = {"kind", "robot", "expect"} <= keys.keys() or (named and {"robot", "expect"} <= keys.keys())
    if not surely and not ("kind" in keys and (named or keys.keys() & _TELLING_KEYS)):
        return None
    if shadow := _shadow():
        if surely:
            cure = "rename it, or run the scenario with `bench run`"
            raise parent.CollectError(f"{file_path} is a scenario, but {shadow} hides arm-testbench; {cure}")
        return None
    from bench.pytest_plugin import collect

    return collect(file_path, parent, None if surely else keys["kind"])


def _top_level(path: Path) -> dict[str, str]:
    """Keys with the first word of their values. A broken scenario must fail, so the file is not parsed."""
    try:
        with path.open("rb") as file:
            text = file.read(_MAX_BYTES)
    except OSError:
        return {}
    # A file that is one mapping in braces, as JSON is, has its keys after commas.
    lines = re.sub(rb"[{,]\s*", b"\n", text) if text.lstrip().startswith(b"{") else text
    return {key.decode(): word.decode() for key, word in reversed(_TOP_LEVEL.findall(lines))}


def _shadow() -> str | None:
    """The project's own module named ``bench``, if it has one."""
    spec = find_spec("bench")
    if spec and spec.origin and Path(spec.origin).with_name("pytest_plugin.py").is_file():
        return None
    return (spec and spec.origin) or "a folder named bench"
