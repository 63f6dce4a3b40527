"""A simulation-in-the-loop test bench for robot arms.

The public names are listed in ``__init__.pyi``. Each is imported when it is first used.
"""

import lazy_loader

from bench.core.wheel_libraries import prefer_wheels

__version__ = "0.2.0"

prefer_wheels()

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
