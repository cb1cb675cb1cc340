"""A series with its trends."""

import numpy as np
from matplotlib.figure import Figure

from evomine.data.long_series import LongSeries
from evomine.display.escaping import plot_text
from evomine.display.plots import GREY, colour, stacked_axes
from evomine.trends.moments import Moments

_MOST_PANELS = 12


def plot_trends(segmented: list[tuple[LongSeries, np.ndarray]]) -> Figure:
    figure, panels = stacked_axes(min(len(segmented), _MOST_PANELS))
    for panel, (series, starts) in zip(panels, segmented, strict=False):
        lines = Moments.of(series.clock, series.analysed, starts).take(
            np.searchsorted(starts, np.arange(len(series.clock)), "right") - 1
        )
        fitted = series.in_user_units(lines.value + lines.slope * (series.clock - lines.time))
        panel.plot(*series.broken_at(series.run_edges[1:-1], series.values), color=GREY, linewidth=0.6)
        panel.plot(*series.broken_at(starts[1:], fitted), color=colour(0), linewidth=1.2)
        panel.set_title(f"{plot_text(series.name)}: {len(starts):,} trends", loc="left")
        if series.log_offset is not None:
            panel.set_yscale("symlog", linthresh=series.log_offset or series.values.min())
    if len(segmented) > len(panels):
        figure.suptitle(f"The first {len(panels)} of {len(segmented):,} series")
    return figure
