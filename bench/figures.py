"""What the benchmark measures: pairs with a target, and figures that stand alone."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Pair:
    """Some work of Firedrill's, and what it is held against, in the same unit."""

    work: str
    beside: str
    ours: float
    theirs: float
    unit: str
    target: float
    """The most that the ratio may be, or with `at_least` the least."""
    at_least: bool = False

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs

    @property
    def holds(self) -> bool:
        return self.ratio >= self.target if self.at_least else self.ratio <= self.target


@dataclass(frozen=True)
class Figure:
    """A measurement with no peer."""

    name: str
    value: float
    unit: str
