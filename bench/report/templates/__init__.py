"""The report's templates, style and scripts. Everything put into a template is escaped.

``uplot`` holds uPlot 1.6.32 as its npm package has it, under the MIT licence beside it.
"""

from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, Template
from markupsafe import Markup, escape

from bench.core.display import cell_text


@cache
def template(name: str) -> Template:
    """The template in the file of that name."""
    environment = Environment(
        loader=PackageLoader("bench.report"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"cell": cell_text, "breakable": _breakable, "percent": _percent}
    return environment.get_template(name)


def asset(name: str) -> str:
    """The text of a style sheet or a script."""
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _breakable(text: str) -> Markup:
    """Text that may wrap after each underscore."""
    return escape(text).replace("_", Markup("_<wbr>"))


def _percent(fraction: float) -> str:
    return f"{100 * fraction:.2f}%"
