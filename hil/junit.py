"""JUnit XML for a HIL run: a test for the self-test and one for each record."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from hifrelay.base.files import write_atomic
from hifrelay.hil.comparison import Comparison


def _legal(text: str) -> str:
    """XML has no escape for most control characters."""
    return "".join(char if char.isprintable() else "\N{REPLACEMENT CHARACTER}" for char in text)


def _add_test(suite: Element, name: str, time_s: float, problem: str | None, kind: str = "failure") -> None:
    test = SubElement(suite, "testcase", classname="hifrelay.hil", name=_legal(name), time=f"{time_s:.3f}")
    if problem:
        SubElement(test, kind, message=_legal(problem))


def _write(suite: Element, path: Path) -> None:
    for total, child in (("tests", "testcase"), ("failures", "*/failure"), ("errors", "*/error")):
        suite.set(total, str(len(suite.findall(child))))
    root = Element("testsuites")
    root.append(suite)
    ElementTree.indent(root)
    write_atomic(path, ElementTree.tostring(root, "utf-8", xml_declaration=True))


def write_junit(comparison: Comparison, path: Path) -> None:
    suite = Element("testsuite", name=_legal(comparison.target), time=f"{comparison.wall_s:.3f}")
    _add_test(suite, "power-on self-test", 0, None if comparison.self_test_passed else "the device failed it")
    for number, outcome in enumerate(comparison.outcomes, 1):
        problem = str(outcome.difference) if outcome.difference else None
        _add_test(suite, f"{number} {outcome.name}", outcome.wall_s, problem)
    _write(suite, path)


def _write_error(reason: str, path: Path) -> None:
    suite = Element("testsuite", name="hifrelay hil")
    _add_test(suite, "run", 0, reason, "error")
    _write(suite, path)


@contextmanager
def errors_as_junit(path: Path | None) -> Iterator[None]:
    """A run that breaks off must not leave an earlier pass in place, even if it is killed."""
    if path:
        _write_error("the run did not finish", path)
    try:
        yield
    except BaseException as error:
        if path:
            _write_error(str(error) or "interrupted", path)
        raise
