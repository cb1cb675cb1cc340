"""Where a sentence holds and where it fails."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from evomine.display.escaping import plot_text
from evomine.display.plots import GREY, add_panel, colour, new_figure
from evomine.summaries.calendar import DAYS, MONTHS
from evomine.summaries.plot import draw_series
from evomine.summaries.profiles import FEW
from evomine.summaries.sentence import Sentence
from evomine.summaries.subject import Subject
from evomine.summaries.timeline import owner

_TICKS = {"day": [str(hour) if hour % 6 == 0 else "" for hour in range(24)], "week": DAYS, "year": MONTHS}


def plot_evidence(findings: list[tuple[Subject, Sentence, str]]) -> Figure:
    figure = new_figure(0.7 + 2.6 * len(findings))
    slots = figure.add_gridspec(len(findings), 2, width_ratios=(3, 1))
    for row, (subject, sentence, text) in enumerate(findings):
        on_calendar, series = sentence.view.kind == "calendar", subject.series
        panel = add_panel(figure, slots[row, 0] if on_calendar else slots[row, :])
        draw_series(panel, subject)
        rows = owner(sentence.view.starts, np.arange(len(series.values)))
        inside, holds = sentence.q[rows] >= 0.5, (sentence.s[rows] >= 0.5) != (sentence.quantifier == FEW)
        for shade, marked in ((colour(1), inside & ~holds), (colour(0), inside & holds)):
            times, values = series.broken_at(series.run_edges[1:-1], np.where(marked, series.values, np.nan))
            panel.plot(times, values, color=shade, linewidth=1.1, marker=".", markersize=1.5)
        panel.set_title("\n".join(map(plot_text, textwrap.wrap(text, 90))), loc="left", fontsize=10)
        panel.tick_params(labelsize=8)
        if on_calendar:
            _draw_cycle(add_panel(figure, slots[row, 1]), sentence)
    keys = {"the sentence holds": colour(0), "it does not": colour(1), "it does not apply": GREY}
    figure.legend(
        [Line2D([], [], color=shade) for shade in keys.values()],
        keys,
        loc="outside lower center",
        ncols=3,
        frameon=False,
    )
    return figure


def _draw_cycle(panel: Any, sentence: Sentence) -> None:
    """The summariser's share in each hour, day or month, which shows what years of data are too dense to."""
    view, ticks = sentence.view, _TICKS[sentence.cycle]
    cells = (view.positions[sentence.cycle] % 1 * len(ticks)).astype(int)
    weights = view.weights * (view.degrees[sentence.sides[1]] if len(sentence.qualifier) > 1 else 1)
    whole, held, inside = (np.bincount(cells, weights * part, len(ticks)) for part in (1, sentence.s, sentence.q))
    shades = [colour(0) if part >= 0.5 * total else GREY for part, total in zip(inside, whole, strict=True)]
    panel.bar(range(len(ticks)), 100 * held / np.where(whole > 0, whole, 1), color=shades, width=0.85)
    names = [tick if sentence.cycle == "day" else tick[0] for tick in ticks]
    panel.set(xticks=range(len(ticks)), xticklabels=names, ylim=(0, 100))
    panel.set_ylabel(
        "\n".join(["% of the time", *(plot_text(label.name) for label in sentence.summariser)]), fontsize=8
    )
    panel.tick_params(labelsize=8)
