"""Holds docs/limits.md to the trials, which `./dev limits` runs."""

import re
from collections import Counter

from limits.table import PAGE, ROOT, rows
from limits.trial import trials, unit_tests


def test_each_row_has_a_trial_or_a_unit_test():
    assert {trial.row for trial in trials()} | {row for row, _ in unit_tests()} == {row.name for row in rows()}


def test_no_two_rows_share_a_name():
    assert [name for name, count in Counter(row.name for row in rows()).items() if count > 1] == []


def test_each_named_unit_test_exists():
    sources = "".join(file.read_text() for file in (ROOT / "tests").rglob("*_test.cpp"))
    existing = {".".join(names) for names in re.findall(r"^TEST(?:_F|_P)?\((\w+),\s*(\w+)\)", sources, re.MULTILINE)}
    assert {test for _, test in unit_tests()} - existing == set()


def test_every_line_of_a_table_is_read_as_a_row():
    assert len(re.findall(r"^\| (?!Limit )", PAGE.read_text(), re.MULTILINE)) == len(rows())
