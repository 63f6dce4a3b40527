"""The places on a page to which notes link."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bench.core.exhibits import Card, Exhibit, Folded, Note, Section

Holder = Section | Folded | Card


@dataclass(frozen=True)
class Place:
    """A section, fold or card, or the whole page. Its ``anchor`` is the id of its element."""

    anchor: str
    title: str
    inner: dict[int, "Place"]
    """The places that it holds, by their position among its exhibits."""

    @classmethod
    def of(cls, exhibits: Sequence[Exhibit], anchor: str = "part", title: str = "") -> "Place":
        inner = {
            position: cls.of(each.exhibits, f"{anchor}-{position + 1}", each.title)
            for position, each in enumerate(exhibits)
            if isinstance(each, Holder)
        }
        return cls(anchor, title, inner)

    def target(self, note: Note, here: str = "") -> str | None:
        """The anchor to which a note leads from the anchor ``here``, or None if the page lacks it.

        Of several places with the note's title, it is the one nearest to ``here``.
        """
        if note.within:
            holder = next((place for place in self._all() if place.title == note.within), None)
            return (holder.target(replace(note, within="")) or holder.anchor) if holder else None
        found = [place.anchor for place in self._all() if note.section and place.title == note.section]
        return max(found, key=lambda anchor: _common_depth(anchor, here), default=None)

    def _all(self) -> Iterator["Place"]:
        for place in self.inner.values():
            yield place
            yield from place._all()


def _common_depth(anchor: str, other: str) -> int:
    pairs = list(zip(anchor.split("-"), other.split("-"), strict=False))
    return next((depth for depth, (a, b) in enumerate(pairs) if a != b), len(pairs))
