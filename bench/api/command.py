"""Spells a Python call as the command that a report gives for repeating it."""

from collections.abc import Mapping


def command_line(name: str, *arguments: object, **options: object) -> list[str]:
    """The words of ``bench NAME``. An option is repeated for a list or a mapping, and left out for None.

    >>> " ".join(command_line("rank", "arms.csv", cost=["mass"], weight={"reach": 2}, scaling=None))
    'bench rank arms.csv --cost mass --weight reach=2'
    """
    words = ["bench", name, *map(str, arguments)]
    for option, value in options.items():
        if isinstance(value, Mapping):
            value = [f"{key}={item}" for key, item in value.items()]
        for each in value if isinstance(value, list | tuple) else [value]:
            if each is not None:
                words += [f"--{option.replace('_', '-')}", str(each)]
    return words
