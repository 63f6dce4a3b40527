"""The places on a page to which notes link."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bench.core.exhibits import Card, Exhibit, Folded, Note, Section


@dataclass(frozen=True)
class Place:
    """A section, fold or card, or the whole page.

    Attributes:
        anchor: The id of its element.
        inner: The places that it holds, by their position among its exhibits.
        is_report: Whether it holds sections, as the page and each point of a sweep do.
    """

    anchor: str
    title: str
    inner: dict[int, "Place"]
    is_report: bool

    @classmethod
    def of(cls, exhibits: Sequence[Exhibit], anchor: str = "part", title: str = "") -> "Place":
        inner = {
            position: cls.of(each.exhibits, f"{anchor}-{position + 1}", each.title)
            for position, each in enumerate(exhibits)
            if isinstance(each, Section | Folded | Card)
        }
        return cls(anchor, title, inner, any(isinstance(each, Section) for each in exhibits))

    def target(self, note: Note, here: str = "") -> str | None:
        """The anchor to which a note leads from the anchor ``here``, or None if the page lacks it.

        The points of a sweep have sections of the same titles, so a note stays within its own point.
        """
        if note.within:
            holder = self._find(note.within)
            found = (holder._find(note.section) or holder) if holder else None
        else:
            around = [
                each for each in self._all() if each.is_report and f"{here}-".startswith(f"{each.anchor}-")
            ]
            found = (around[-1] if around else self)._find(note.section)
        return found.anchor if found else None

    def _find(self, title: str) -> "Place | None":
        return next((place for place in self._all() if title and place.title == title), None)

    def _all(self) -> Iterator["Place"]:
        for place in self.inner.values():
            yield place
            yield from place._all()
