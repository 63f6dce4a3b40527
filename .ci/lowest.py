"""Print each of the project's requirements pinned to its lower bound, as constraints for pip."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path(__file__).parents[1].joinpath("pyproject.toml").read_text())["project"]
for requirement in project["dependencies"] + project["optional-dependencies"]["dask"]:
    pinned, count = re.subn(r">=([\d.]+)(,[^;]*)?", r"==\1", requirement, count=1)
    if not count:
        raise SystemExit(f"{requirement} has no lower bound")
    print(pinned)
