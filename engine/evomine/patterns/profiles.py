"""The two profiles, as choices among shared parts."""

from collections.abc import Callable
from typing import NamedTuple

from evomine.patterns import comparison
from evomine.patterns.comparison import Shape, Stretches
from evomine.patterns.cutting import THRESHOLD, voted_episodes
from evomine.patterns.discovery import recurring_episodes
from evomine.patterns.episodes import Episodes, Request
from evomine.patterns.grid import Grid
from evomine.patterns.recording import Channels
from evomine.patterns.scale import Lengths, Limits, every_band, one_band
from evomine.patterns.similarity import Mismatches


class Profile(NamedTuple):
    bands: Callable[[Grid, Limits], list[Lengths]]
    episodes: Callable[[Channels, Grid, Request], Episodes]
    mismatch: Callable[[Stretches, Stretches, str, float], Mismatches]
    linkage: str
    links_all: bool
    threshold: float | None  # if None, it is estimated
    average: Callable[[Stretches, str], Shape]
    tested: bool  # against chance


PROFILES = {
    "default": Profile(
        bands=every_band,
        episodes=recurring_episodes,
        mismatch=comparison.stretched_mismatch,
        linkage="average",
        links_all=False,
        threshold=None,
        average=comparison.dba_average,
        tested=True,
    ),
    "paper": Profile(
        bands=one_band,
        episodes=voted_episodes,
        mismatch=comparison.unstretched_mismatch,
        linkage="complete",
        links_all=True,
        threshold=THRESHOLD,
        average=comparison.paper_average,
        tested=False,
    ),
}
