"""A set of rules, how the search converged, and one rule over its columns."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.figure import Figure

from evomine.data.layout.columns import find_column
from evomine.data.typed.table import is_date
from evomine.display.escaping import plot_text
from evomine.display.plots import GREY, add_panel, colour, new_figure, stacked_axes
from evomine.rules.conditions import Cells, Condition
from evomine.rules.wording import condition_text

_NUMBERED = 25
_BARS, _CATEGORIES = 40, 10
_PANELS_ACROSS = 4


def plot_overview(table: pd.DataFrame, history: pd.DataFrame) -> Figure:
    figure, (top, bottom) = stacked_axes(2, row_height=3)
    top.set(xlabel="support", ylabel="confidence")
    if table.empty:
        top.text(0.5, 0.5, "no rules", ha="center", transform=top.transAxes)
    else:
        _draw_front(figure, top, table)
    for index, name in enumerate(history.columns.drop("generation")):
        bottom.plot(history["generation"], history[name], color=colour(index), label=name.removeprefix("mean_"))
    bottom.set(xlabel="generation", ylabel="mean over the leading rules")
    bottom.set_ylim(bottom=0)
    bottom.legend(frameon=False, ncols=4, loc="lower left", bbox_to_anchor=(0, 1))
    return figure


def _draw_front(figure: Figure, axes: Any, table: pd.DataFrame) -> None:
    few, front = len(table) <= _NUMBERED, table[table["front"] == 1]
    points = axes.scatter(table["support"], table["confidence"], c=table["lift"], s=40 if few else 12, zorder=2)
    figure.colorbar(points, ax=axes, label="lift")
    if len(front) < len(table) or few:
        style = {"s": 140 if few else 40, "facecolors": "none", "edgecolors": colour(1), "label": "on the Pareto front"}
        axes.scatter(front["support"], front["confidence"], **style)
        axes.legend(frameon=False, loc="lower left", bbox_to_anchor=(0, 1))
    for rule in table.itertuples() if few else ():
        axes.annotate(rule.Index, (rule.support, rule.confidence), xytext=(7, 4), textcoords="offset points")
    axes.margins(0.08)


def plot_conditions(table: pd.DataFrame, antecedent: list[Condition], consequent: list[Condition]) -> Figure:
    cells, conditions = Cells(table), antecedent + consequent
    across = min(len(conditions), _PANELS_ACROSS)
    down = -(-len(conditions) // across)
    figure = new_figure(0.6 + 2.6 * down)
    slots, leading = figure.add_gridspec(down, across), cells.satisfying(antecedent)
    for place, condition in enumerate(conditions):
        axes, column = add_panel(figure, slots[place]), table[find_column(table, condition["column"])]
        (_draw_categories if "values" in condition else _draw_interval)(axes, column, leading, condition)
        word = "if" if place == 0 else "then" if place == len(antecedent) else "and"
        title = textwrap.fill(f"{word} {condition_text(condition)}", 110 // across)
        axes.set_title("\n".join(map(plot_text, title.splitlines())), fontsize=10, loc="left")
    figure.axes[0].set_ylabel("rows")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), frameon=False, ncols=3, loc="outside lower center")
    return figure


def _draw_interval(axes: Any, column: pd.Series, leading: np.ndarray, condition: Condition) -> None:
    present, ends = column.notna().to_numpy(), [condition["low"], condition["high"]]
    if not present.any():
        return
    if is_date(column):
        values, ends = dates.date2num(column.dt.tz_localize(None)), [dates.date2num(e.tz_localize(None)) for e in ends]
        axes.xaxis.set_major_locator(locator := dates.AutoDateLocator(maxticks=6, minticks=2))
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    else:
        values = column.to_numpy(float)
        if not 1e-100 < (unit := np.nanmax(np.abs(values)) or 1.0) < 1e100:  # beyond what an axis can span
            values, ends = values / unit, [end / unit for end in ends]
            axes.set_xlabel(f"× {unit:.3g}")
    closed = [end for end, side in zip(ends, ("open_low", "open_high"), strict=True) if not condition[side]]
    edges, step = _bar_edges(values[present], closed)
    for rows, style in zip((present, present & leading), _styles(), strict=True):
        axes.stairs(np.histogram(np.clip(values[rows], edges[0], edges[-1]), edges)[0], edges, fill=True, **style)
    low = edges[0] if condition["open_low"] else ends[0] - step / 2
    high = edges[-1] if condition["open_high"] else ends[1] + step / 2
    axes.axvspan(low, high, **_SHADE)


def _bar_edges(values: np.ndarray, bounds: list[float]) -> tuple[np.ndarray, float]:
    """A few wild values join the end bars. Values on a grid get a whole number of its steps to each bar."""
    tails = np.quantile(values, [0.002, 0.998], method="nearest")
    low, high = min(tails[0], *bounds), max(tails[1], *bounds)
    steps = np.diff(np.unique(values))
    step = max(np.median(steps) if len(steps) else 1.0, 4 * np.spacing(max(abs(low), abs(high))))
    width = step * np.ceil(max(high - low, step) / step / min(_BARS, 2 * np.sqrt(len(values))))
    return low - step / 2 + width * np.arange((high - low + step / 2) // width + 2), float(step)


def _draw_categories(axes: Any, column: pd.Series, leading: np.ndarray, condition: Condition) -> None:
    words, chosen = column.astype(str).where(column.notna()), [str(value) for value in condition["values"]]
    shown = list(dict.fromkeys([*chosen, *words.value_counts().index]))[: max(_CATEGORIES, len(chosen))]
    for rows, style in zip((words, words[leading]), _styles(), strict=True):
        axes.bar(range(len(shown)), rows.value_counts().reindex(shown, fill_value=0), **style)
    axes.axvspan(-0.5, len(chosen) - 0.5, **_SHADE)
    slant = {"rotation": 40, "ha": "right"} if len(shown) > 3 else {}
    axes.set_xticks(range(len(shown)), [plot_text(word[:20]) for word in shown], **slant)


def _styles() -> list[dict[str, Any]]:
    return [{"color": GREY, "label": "all rows"}, {"color": colour(0), "label": "rows that satisfy the antecedent"}]


_SHADE = {"color": colour(4), "alpha": 0.2, "linewidth": 0, "zorder": 0, "label": "the condition"}
