"""The report's templates. Everything put into them is escaped."""

from functools import cache

from jinja2 import Environment, PackageLoader, Template

from bench.core.display import cell_text


@cache
def template(name: str) -> Template:
    """The template in the file of that name."""
    environment = Environment(
        loader=PackageLoader("bench.report"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["cell"] = cell_text
    return environment.get_template(name)
