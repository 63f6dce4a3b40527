"""The files of a report, and the order in which they come and go."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from bench.core.files import protect_inputs, write_text, writing_errors
from bench.core.jsontext import dumps
from bench.core.outcome import Result
from bench.report.record import record

PAGE = "report.html"
RECORD = "result.json"
JUNIT = "junit.xml"


def clear_report(
    folder: Path, inputs: Iterable[Path | None] = (), names: Sequence[str] = (JUNIT, RECORD, PAGE)
) -> None:
    """Remove an older verdict. Call it before the work, so that an interrupted run leaves none."""
    sources = list(inputs)
    for name in names:
        protect_inputs(folder / name, sources)
    with writing_errors(folder):
        for name in names:
            (folder / name).unlink(missing_ok=True)


def write_report(
    folder: Path, result: Result, inputs: Iterable[Path | None] = (), junit: bool = True
) -> Path:
    """Write the page, the JSON and the JUnit file of one result: all of them, or none. Return the page."""
    from bench.report.page import html_page

    clear_report(folder, inputs)
    try:
        write_text(folder / PAGE, html_page(result))
        write_text(folder / RECORD, dumps(record(result), indent=1) + "\n")
        if junit:
            write_junit(folder, [result])
    except BaseException:
        clear_report(folder)
        raise
    return folder / PAGE


def write_junit(folder: Path, results: Sequence[Result]) -> None:
    """Write one JUnit file for several results."""
    from bench.report.junit import junit_xml

    write_text(folder / JUNIT, junit_xml(results))
