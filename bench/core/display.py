"""Values as people read them."""

import math
import re
from collections.abc import Sequence
from numbers import Integral, Real

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def cell_text(value: object) -> str:
    """A table cell or a metric: four significant digits, and a dash for no value."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{value:,}"
    if isinstance(value, Real):
        if math.isnan(value):
            return "–"
        return f"{value:,.0f}" if 1e4 <= abs(float(value)) < 1e15 else f"{value:.4g}"
    return "–" if value is None else str(value)


def counted(count: int, noun: str) -> str:
    """A count with its noun: ``1 finding``, ``3 findings``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int = 12) -> str:
    """The first few of some names, for a message."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(repr(name[:60]) for name in names[:most]) + more


def printable(line: str) -> str:
    """A line with its control characters spelt out, so that a name from a file cannot drive a terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], line)


def fit_for_xml(text: str) -> str:
    """The text with U+FFFD for each character that XML cannot hold, even escaped."""
    return _NOT_IN_XML.sub("\ufffd", text)
