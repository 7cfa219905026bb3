"""The rows of docs/limits.md. A trial takes its figure from there, so a wrong figure fails it."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[3]
PAGE = ROOT / "docs/limits.md"

_HEADER = "| Limit | Value | Past it |"
_FIGURE = re.compile(r"(\d[\d,]*(?:\.\d+)?)(?: (KiB|MiB|ms|min|h|days)\b)?")
_UNITS = {None: 1, "KiB": 2**10, "MiB": 2**20, "ms": 0.001, "min": 60, "h": 3600, "days": 86400}


@dataclass(frozen=True)
class Row:
    name: str  # "AREA: LIMIT"
    value: str

    @property
    def figure(self) -> float:
        """The value's first number, in bytes or seconds if it has such a unit."""
        digits, unit = _FIGURE.search(self.value).groups()
        return (float if "." in digits else int)(digits.replace(",", "")) * _UNITS[unit]

    @property
    def is_floor(self) -> bool:
        return self.value.startswith("At least")


def rows() -> list[Row]:
    found = []
    for section in PAGE.read_text().split("\n## ")[1:]:
        area, *lines = section.splitlines()
        table = [line for line in lines if line.startswith("| ")]
        if table[:1] == [_HEADER]:
            cells = (line[2:-2].split(" | ") for line in table[1:])
            found += [Row(f"{area}: {limit}", value) for limit, value, _ in cells]
    return found
