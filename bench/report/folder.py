"""The files of a report, and the order in which they come and go.

While a command works, the older verdict is set aside, so that an interrupted command leaves none that
could pass for its own. If the input proves bad, the older verdict is put back.
"""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from bench.core.errors import BenchError, InputError
from bench.core.files import (
    PathLike,
    locked,
    remove_abandoned_scratch,
    scratch_folder,
    write_text,
    writing_errors,
)
from bench.core.jsontext import dumps
from bench.core.outcome import Result
from bench.core.outputs import Sort, check_output, marked_with, paths_among
from bench.report.record import read_record, record, scenario_of
from bench.report.side_files import replace_side_files

PAGE = "report.html"
RECORD = "result.json"
JUNIT = "junit.xml"
RUN = "bench run"
"""The command that writes a scenario's report. One that ``ros2 launch`` wrote is of the same sort."""

_OUR_JUNIT = marked_with("a JUnit file of the bench", '<testsuites name="arm-testbench"')


class ReportFolder:
    """Where one result goes. Made by `report_folder`; without a folder it writes nothing."""

    def __init__(
        self, home: Path | None, inputs: list[Path], junit: bool, force: bool, stack: ExitStack
    ) -> None:
        self._home, self._inputs, self._junit, self._force, self._stack = home, inputs, junit, force, stack
        self._drafts: Path | None = None
        self._set_aside: dict[Path, Path] = {}

    def drafts(self) -> Path | None:
        """A scratch folder for recordings, models and tables. `write` moves them beside the report."""
        if self._home and not self._drafts:
            self._drafts = self._stack.enter_context(scratch_folder(self._home))
        return self._drafts

    def write(self, result: Result) -> Path | None:
        """Write the page, the JSON and the JUnit file: all of them, or none. Return the page."""
        if not (home := self._home):
            return None
        from bench.report.page import html_page

        page, document = html_page(result), dumps(record(result), indent=1) + "\n"
        with writing_errors(home):
            replace_side_files(home, self._drafts, self._inputs, self._force)
        self._set_aside.clear()
        try:
            write_text(home / PAGE, page)
            write_text(home / RECORD, document)
            self._update_junit()
        except BaseException:
            for name in (RECORD, PAGE):
                (home / name).unlink(missing_ok=True)
            raise
        remove_abandoned_scratch(home)
        return home / PAGE

    def _withdraw(self) -> None:
        if self._home and (
            older := [path for name in (RECORD, PAGE) if (path := self._home / name).exists()]
        ):
            aside = self._stack.enter_context(scratch_folder(self._home))
            with writing_errors(self._home):
                self._set_aside = {path: path.replace(aside / f"{path.name}.old") for path in older}
            self._update_junit()

    def _restore(self) -> None:
        with suppress(OSError, BenchError):  # The message about the input is the one to show.
            for path, aside in self._set_aside.items():
                aside.replace(path)
            if self._set_aside:
                self._update_junit()

    def _update_junit(self) -> None:
        if self._junit:
            _write_junit(self._home)


@contextmanager
def report_folder(
    out: PathLike | None,
    command: str,
    inputs: Iterable[object] = (),
    force: bool = False,
    junit: bool = True,
) -> Iterator[ReportFolder]:
    """Surround a command's work, and call `ReportFolder.write` at its end.

    Args:
        out: The folder, or None for no report.
        command: How the `Result.command` of such a report begins, such as ``bench diagnose``. Only such a
            report is replaced without ``force``.
        inputs: What the command reads. Values that are not paths are passed over.
        junit: Whether to write ``junit.xml``.
    """
    home, sources = None if out is None else Path(out), paths_among(inputs)
    if home:
        same_sort = f"a report of `{command}`"
        check_output(home / RECORD, sources, force, Sort(same_sort, lambda _: _written_by(home, command)))
        check_output(home / PAGE, sources, force, Sort(same_sort, _is_our_page))
    if home and junit:
        check_output(home / JUNIT, sources, force, _OUR_JUNIT)
    with ExitStack() as stack:
        report = ReportFolder(home, sources, junit, force, stack)
        report._withdraw()
        try:
            yield report
        except InputError:
            report._restore()
            raise


@contextmanager
def scenario_folders(
    out: PathLike | None, names: Sequence[str], inputs: Sequence[object], force: bool, junit: bool
) -> Iterator[list[ReportFolder]]:
    """Surround a run of several scenarios: a `report_folder` for each name, and one JUnit file above them."""
    shared = Path(out) if out is not None and junit else None
    check_output(shared and shared / JUNIT, inputs, force, _OUR_JUNIT)
    homes = [None if out is None else Path(out, name) for name in names]
    try:
        with ExitStack() as opened:
            reports = [
                opened.enter_context(report_folder(home, RUN, inputs, force, junit=False)) for home in homes
            ]
            _write_junit(shared, names)
            yield reports
    except InputError:
        with suppress(BenchError):
            _write_junit(shared, names)
        raise
    _write_junit(shared, names)


def write_report(
    folder: Path, result: Result, inputs: Iterable[object] = (), junit: bool = True, force: bool = False
) -> Path:
    """Write the report of work that is done already, and return its page."""
    with report_folder(folder, shlex.join(result.command[:2]), inputs, force, junit) as report:
        report.write(result)
    return folder / PAGE


def older_record(folder: Path) -> dict[str, Any] | None:
    """The ``result.json`` in a folder, if the bench wrote it."""
    with suppress(InputError, LookupError, TypeError, ValueError, AttributeError):
        document = read_record(folder / RECORD)
        scenario_of(document)  # It raises on a command that was edited by hand.
        if "arm-testbench" in document["versions"] and {"command", "passed", "checks"} <= document.keys():
            return document
    return None


def _written_by(folder: Path, command: str) -> bool:
    older = older_record(folder)
    return older is not None and (RUN if scenario_of(older) else older["command"]).startswith(command)


def _is_our_page(path: Path) -> bool:
    return path.with_name(RECORD).exists() and b"arm-testbench" in path.read_bytes()


def _write_junit(folder: Path | None, last: Sequence[str] = ()) -> None:
    """Make ``junit.xml`` tell of every result in the folder, whichever command or process wrote it."""
    from bench.report.junit import junit_xml

    if folder is None:
        return
    with locked(folder), writing_errors(folder):
        others = sorted({path.parent.name for path in folder.glob(f"*/{RECORD}")} - set(last))
        below = (older_record(folder / name) for name in (*others, *last))
        records = [older_record(folder), *(each for each in below if each and scenario_of(each))]
        if any(records):
            write_text(folder / JUNIT, junit_xml([each for each in records if each]))
        elif _OUR_JUNIT.includes(folder / JUNIT):
            (folder / JUNIT).unlink()
