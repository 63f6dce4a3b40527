"""Changes the origins of joints in the text of a valid URDF, and leaves every other character as it was."""

import html
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bench.robots.spatial import roll_pitch_yaw, rotations_of

Origin = list[float]
"""The x, y, z, roll, pitch and yaw of a joint's `<origin>`."""

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)", re.DOTALL)
_TAG = re.compile(r"""<(/?)([^\s/<>?!]+)((?:"[^"]*"|'[^']*'|[^"'<>])*)>""")
_ATTRIBUTE = re.compile(r"""([^\s=]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")


class OriginTag(NamedTuple):
    place: slice
    """Where the tag is in the text, or would go."""
    origin: Origin


def origin_tags(urdf: str) -> dict[str, OriginTag]:
    """The `<origin>` of each joint, with its angles as they were typed."""
    found: dict[str, OriginTag] = {}
    depth, joint = 0, None
    for tag in _tags(urdf):
        closes, name, rest = tag.groups()
        attributes = {
            key: html.unescape(double or single) for key, double, single in _ATTRIBUTE.findall(rest)
        }
        if depth == 1 and not closes:
            joint = attributes["name"] if name == "joint" else None
            if joint:
                found[joint] = OriginTag(slice(tag.end(), tag.end()), [0.0] * 6)
        elif depth == 2 and joint and name == "origin" and not closes:
            xyz, rpy, quaternion = (
                [float(word) for word in attributes.get(key, "").split()]
                for key in ("xyz", "rpy", "quat_xyzw")
            )
            if quaternion:
                rpy = roll_pitch_yaw(rotations_of(np.array(quaternion)))
            found[joint] = OriginTag(slice(*tag.span()), (xyz or [0.0] * 3) + (rpy or [0.0] * 3))
            joint = None  # only a joint's first <origin> counts
        depth += -1 if closes else not rest.endswith("/")
    return found


def origin_of(frame: np.ndarray) -> Origin:
    """The origin that gives the (4, 4) placement `frame`."""
    return [*frame[:3, 3].tolist(), *roll_pitch_yaw(frame[:3, :3])]


def origin_attributes(origin: Sequence[float]) -> str:
    """As in ``xyz="0 0 0.1" rpy="0 0 0"``."""
    xyz, rpy = (" ".join(f"{number + 0:.16g}" for number in half) for half in (origin[:3], origin[3:]))
    return f'xyz="{xyz}" rpy="{rpy}"'


def with_origins(urdf: str, origins: Mapping[str, Origin]) -> str:
    """The URDF with new origins for the named joints."""
    tags = origin_tags(urdf)
    for name in sorted(origins, key=lambda name: -tags[name].place.start):
        place = tags[name].place
        closing = "" if urdf[place].endswith(">") and not urdf[place].endswith("/>") else "/"
        urdf = (
            f"{urdf[: place.start]}<origin {origin_attributes(origins[name])}{closing}>{urdf[place.stop :]}"
        )
    return urdf


def with_elements(urdf: str, elements: str) -> str:
    """The URDF with more XML as the first children of `<robot>`."""
    after = _tags(urdf)[0].end()
    return f"{urdf[:after]}\n{elements}{urdf[after:]}"


def with_name(urdf: str, name: str) -> str:
    """The URDF with this name if it has none, without which other programs refuse it."""
    tag = _tags(urdf)[0]
    if any(key == "name" for key, _, _ in _ATTRIBUTE.findall(tag[3])):
        return urdf
    return f'{urdf[: tag.end(2)]} name="{html.escape(name)}"{urdf[tag.end(2) :]}'


def _tags(urdf: str) -> list[re.Match[str]]:
    return list(_TAG.finditer(_COMMENT.sub(lambda comment: " " * len(comment[0]), urdf)))
