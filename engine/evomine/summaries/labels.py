"""One word of a sentence, and what the search and the wording need to know about it."""

from typing import NamedTuple

SHAPE = ("slope", "duration", "variability")
CYCLE_OF = {"time of day": "day", "day": "week", "month": "year"}
MIDDLING = ("moderate", "average")


class Label(NamedTuple):
    attribute: str  # slope, duration, variability, level, relative level, time of day, day, month or state
    name: str
    width: float  # its support, as a share of the attribute's range
    column: str = ""  # if it is about another column
    qualifies: bool = True
    summarises: bool = True
    parts: tuple[str, ...] = ()  # of a calendar label, such as each month
    phase: float = 0.0  # where a calendar label begins in its cycle

    @property
    def topic(self) -> tuple[str, str]:
        """Two labels of one topic are never joined by "and"."""
        return self.attribute.removeprefix("relative "), self.column

    @property
    def direction(self) -> str:
        """Of a slope: increasing, decreasing or constant."""
        return self.name.split()[-1]

    @property
    def speed(self) -> str:
        """Of a slope: quickly, slowly or nothing."""
        return self.name.rpartition(" ")[0]

    @property
    def sense(self) -> tuple[str, str]:
        """What labels such as "high" and "higher than its daily average" have in common."""
        if self.attribute == "relative level":
            return "level", self.name.partition("er than")[0]
        return self.attribute, self.direction if self.attribute == "slope" else self.name

    def refines(self, other: "Label") -> bool:
        """As "quickly increasing" does "increasing", which lets a sentence say that most rises are quick."""
        return self.topic == other.topic == ("slope", "") and bool(self.speed) and other.name == self.direction
