"""Holds docs/limits.md to the trials, which `./dev limits` runs."""

import re
from collections import Counter

from limits.table import PAGE, ROOT, rows
from limits.trial import trials, unit_tests


def test_each_row_has_one_trial_or_unit_test():
    stated = Counter(row.name for row in rows())
    tried = Counter([trial.row for trial in trials()] + [row for row, _ in unit_tests()])
    assert list(stated - tried) == [], "untried"
    assert list(tried - stated) == [], "tried twice, or not on the page"


def test_each_named_unit_test_exists():
    sources = "".join(file.read_text() for file in (ROOT / "tests").rglob("*_test.cpp"))
    existing = {".".join(names) for names in re.findall(r"^TEST(?:_F|_P)?\((\w+),\s*(\w+)\)", sources, re.MULTILINE)}
    assert {test for _, test in unit_tests()} - existing == set()


def test_every_line_of_a_table_is_read_as_a_row():
    assert len(re.findall(r"^\| (?!Limit )", PAGE.read_text(), re.MULTILINE)) == len(rows())
