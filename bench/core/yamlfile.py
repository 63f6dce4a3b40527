"""YAML 1.2 documents whose errors carry a line number."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError, events, nodes
from ruamel.yaml.error import MarkedYAMLError

from bench.core.errors import InputError, Key
from bench.core.files import read_text

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 32
MAX_VALUES = 30_000
"""The most values that a document may hold once its aliases are expanded."""


@dataclass(frozen=True)
class Document:
    """A parsed file: plain data, and the text from which a key's line can be found."""

    path: Path
    text: str
    data: Any

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        """Give this file and the key's line to any `InputError` that has no place yet."""
        try:
            yield
        except InputError as error:
            if error.where:
                raise
            raise InputError(error.message, f"{self.path}:{self._line(error.key)}", error.key) from error

    def is_blank(self, key: Key) -> bool:
        """Whether the key stands in the file with nothing after it, not even ``null``."""
        node, _ = self._find(key)
        return isinstance(node, nodes.ScalarNode) and node.value == "" and not node.style

    def _line(self, key: Key) -> int:
        return self._find(key)[1]

    def _find(self, key: Key) -> tuple[Any, int]:
        """The key's node, or None if it is not in the file; and the line of as much of the key as is."""
        node = _yaml().compose(self.text)
        line = node.start_mark.line
        for step in key:
            if isinstance(node, nodes.MappingNode):
                children = {str(name.value): (name, value) for name, value in node.value}
            elif isinstance(node, nodes.SequenceNode):
                children = {str(index): (item, item) for index, item in enumerate(node.value)}
            else:
                children = {}
            if str(step) not in children:
                return None, int(line) + 1
            marker, node = children[str(step)]
            line = marker.start_mark.line
        return node, int(line) + 1


def read_document(path: Path) -> Document:
    """Read a YAML file that holds a mapping."""
    text = read_text(path, MAX_BYTES)
    data = parse_yaml(text, path)
    if not isinstance(data, dict):
        cause = "the file is empty" if data is None else "expected lines of the form 'key: value'"
        raise InputError(cause, path)
    return Document(path, text, data)


def parse_yaml(text: str, where: object) -> Any:
    """Parse YAML text into plain data. ``where`` names its source in errors."""
    try:
        _check_limits(text, where)
        return _yaml().load(text)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cause = ", ".join(filter(None, (error.context, error.problem)))
        raise InputError(f"not valid YAML: {cause}", f"{where}:{mark.line + 1}") from None
    except (YAMLError, ValueError, TypeError, LookupError, AssertionError) as error:
        # Explicit tags, directives and impossible dates fail outside ruamel's own error classes.
        raise InputError(f"not valid YAML: {' '.join(str(error).split())}", where) from None


def _yaml() -> YAML:
    return YAML(typ="safe", pure=True)


@dataclass
class _Extent:
    """How large a node is once its aliases are expanded."""

    anchor: str | None = None
    values: int = 1
    depth: int = 0


def _check_limits(text: str, where: object) -> None:
    """Refuse deep nesting, and aliases that multiply or contain themselves, before anything is built."""
    total = 0
    anchored: dict[str | None, _Extent] = {}
    enclosing = [_Extent()]
    for event in _yaml().parse(text):
        finished = _Extent()
        if isinstance(event, events.CollectionStartEvent):
            enclosing.append(_Extent(event.anchor))
            anchored[event.anchor] = _Extent(values=MAX_VALUES)  # until it ends, an alias to it is a cycle
        elif isinstance(event, events.CollectionEndEvent):
            finished = enclosing.pop()
            anchored[finished.anchor] = finished
        elif isinstance(event, events.AliasEvent):
            finished = anchored.get(event.anchor, finished)
        if isinstance(event, events.NodeEvent):
            total += finished.values
        if isinstance(event, events.ScalarEvent | events.AliasEvent | events.CollectionEndEvent):
            enclosing[-1].values += finished.values
            enclosing[-1].depth = max(enclosing[-1].depth, finished.depth + 1)
        if total > MAX_VALUES or len(enclosing) + finished.depth > MAX_DEPTH:
            limit = f"{MAX_VALUES:,} values, nested {MAX_DEPTH} deep, with aliases expanded"
            raise InputError(f"past the limit of {limit}", f"{where}:{event.start_mark.line + 1}")
