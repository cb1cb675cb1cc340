"""A forecast over the continuations that it came from."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from evomine.data.blocks.long_series import LongSeries
from evomine.display.escaping import plot_text
from evomine.display.plots import COLOURS, GREY, stacked_axes


def plot_forecast(recent: LongSeries, table: pd.DataFrame, futures: np.ndarray, settings: Mapping[str, Any]) -> Figure:
    figure, (panel,) = stacked_axes(1, row_height=3.2)
    shown = slice(max(recent.run_edges[-2], len(recent.values) - 2 * max(settings["length"], len(table))), None)
    ahead = recent.times[-1:].append(pd.Index(table["time"] if "time" in table else recent.times[-1] + table["step"]))
    value, low, high = (np.append(recent.values[-1], table[name]) for name in ("value", "low", "high"))
    panel.plot(recent.times[shown], recent.values[shown], color="black", linewidth=1.2, label="observed")
    lines = panel.plot(ahead, np.insert(futures, 0, value[0], axis=1).T, color=GREY, linewidth=0.4)
    lines[0].set_label("what followed each case")
    panel.fill_between(ahead, low, high, color=COLOURS[0], alpha=0.2, lw=0, label=f"{settings['coverage']:.0%} range")
    panel.plot(ahead, value, color=COLOURS[0], linewidth=2, label="forecast")
    if recent.log_offset == 0:
        panel.set_yscale("log")
    panel.set_title(plot_text(recent.name), loc="left")
    panel.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, frameon=False, borderaxespad=0, fontsize="small")
    return figure
