"""JUnit XML: a suite for each result, and a case for each check."""

from collections.abc import Mapping, Sequence
from typing import Any

from junitparser import Error, Failure, JUnitXml, Skipped, TestCase, TestSuite

from bench.core.display import cell_text, fit_for_xml
from bench.core.outcome import UNCHECKED
from bench.report.record import scenario_of


def junit_xml(records: Sequence[Mapping[str, Any]]) -> str:
    """The document that CI systems read, from the contents of ``result.json`` files."""
    document = JUnitXml("arm-testbench")
    for record in records:
        document.append(_suite(record))  # add_testsuite would merge suites of one name
    document.update_statistics()
    return fit_for_xml(document.tostring().decode(errors="replace"))


def _suite(record: Mapping[str, Any]) -> TestSuite:
    suite = TestSuite(record["name"])
    for name, value in record["metrics"].items():
        suite.add_property(name, cell_text(value))
    finished = TestCase("runs to its end", record["name"])
    finished.system_out = record["summary"]
    if record["incomplete"]:
        _mark(finished, Error, record["incomplete"])
    elif scenario_of(record) and not record["checks"]:
        _mark(finished, Skipped, UNCHECKED)
    cases = [finished]
    for check in record["checks"]:
        cases.append(case := TestCase(check["name"], record["name"]))
        if not check["passed"]:
            _mark(case, Failure, check["message"])
    suite.add_testcases(cases)
    return suite


def _mark(case: TestCase, kind: type[Error | Failure | Skipped], text: str) -> None:
    """Jenkins and GitHub's actions show the ``message`` attribute, and GitLab the element's body."""
    outcome = kind(text)
    outcome.text = text
    case.result = [outcome]
