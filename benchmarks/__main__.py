"""``python -m benchmarks [AREA...]`` prints the table, in Markdown."""

import pkgutil
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.harness import HEADER, line


def main(areas: list[str]) -> None:
    found = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    print(HEADER)
    # The ROS benchmarks need their own environment, and run by `make bench-ros`.
    for area in areas or [name for name in found if not name.startswith(("_", "ros"))]:
        for row in getattr(import_module(f"benchmarks.{area}"), "rows", list)():
            print(line(row), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
