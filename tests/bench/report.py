"""Prints each pair of figures with its ratio, and whether that meets its goal."""

import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Report:
    missed: list[str] = field(default_factory=list)

    @staticmethod
    def heading(title: str, base: str, measured: str) -> None:
        print(f"\n{title:<52}{base:>12}{measured:>12}{'ratio':>8}  goal")

    def row(self, name: str, base: float, measured: float, most: float | None = None, least: float = 0) -> None:
        ratio = measured / base
        goal = f"at least {least:g}" if least else f"at most {most:g}" if most else ""
        if ratio < least or ratio > (most or ratio):
            self.missed.append(name)
            goal += ": MISSED"
        print(f"{name:<52}{_figure(base):>12}{_figure(measured):>12}{ratio:>8.2f}  {goal}")


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def medians(rounds: int, subjects: Iterable[Any], measure: Callable[[Any], dict[str, float]]) -> list[dict[str, float]]:
    """Each subject's medians. The subjects take turns, so that a slow minute hits all, after a round to warm up."""
    taken = [[measure(subject) for subject in subjects] for _ in range(rounds + 1)][1:]
    return [
        {name: statistics.median(each[name] for each in results) for name in results[0]}
        for results in zip(*taken, strict=True)
    ]
