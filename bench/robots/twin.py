"""The ``<twin>`` element, which makes a URDF the twin of one real arm. Other programs pass over it."""

import json
from typing import Any
from xml.sax.saxutils import escape

from bench.core.errors import InputError
from bench.core.jsontext import dumps
from bench.core.settings import Settings, parse
from bench.robots.urdf import parse_xml

VERSION = 1
TAG = "twin"


class TwinSettings(Settings):
    """What a twin adds to its URDF."""

    tip: str
    """The tool link."""
    joints: list[str]
    """The joints that were fitted."""
    rate: float
    """The logs' rate, in Hz, for which the noise was measured."""
    meshes: str | None = None
    """The original URDF, near which the meshes are, as a path from the twin's folder."""
    plant: dict[str, Any]
    """Defaults for a scenario's `plant`."""
    sensors: dict[str, Any]
    """Defaults for a scenario's `sensors`."""

    def element(self) -> str:
        """As XML."""
        return f'<{TAG} version="{VERSION}">{escape(dumps(self, indent=1))}</{TAG}>'


def twin_in(urdf: str, source: str) -> TwinSettings | None:
    """The settings in a URDF's text, if it is a twin."""
    element = parse_xml(urdf, source).find(TAG) if f"<{TAG}" in urdf else None
    if element is None:
        return None
    if (version := element.get("version")) != str(VERSION):
        raise InputError(
            f"this twin has version {version}, and only {VERSION} is known: upgrade bench", source
        )
    try:
        return parse(TwinSettings, json.loads(element.text or ""))
    except (InputError, ValueError, RecursionError) as error:
        raise InputError(f"the <{TAG}> element is damaged: {error}", source) from None
