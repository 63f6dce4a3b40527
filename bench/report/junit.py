"""JUnit XML: a suite for each result, and a case for each check."""

from collections.abc import Sequence

from junitparser import Error, Failure, JUnitXml, TestCase, TestSuite

from bench.core.display import cell_text, fit_for_xml
from bench.core.outcome import Result


def junit_xml(results: Sequence[Result]) -> str:
    """The document that CI systems read."""
    document = JUnitXml("arm-testbench")
    for result in results:
        document.add_testsuite(_suite(result))
    document.update_statistics()
    return fit_for_xml(document.tostring().decode(errors="replace"))


def _suite(result: Result) -> TestSuite:
    suite = TestSuite(result.name)
    for name, value in result.metrics.items():
        suite.add_property(name, cell_text(value))
    finished = TestCase("runs to its end", result.name)
    finished.system_out = result.outcome.summary
    if result.outcome.incomplete:
        finished.result = [Error(result.outcome.incomplete)]
    cases = [finished]
    for check in result.checks:
        cases.append(case := TestCase(check.name, result.name))
        if not check.passed:
            case.result = [Failure(check.message)]
    suite.add_testcases(cases)
    return suite
