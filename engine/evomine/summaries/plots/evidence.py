"""Where a sentence holds and where it fails."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from evomine.display.escaping import plot_text
from evomine.display.plots import GREY, add_panel, colour, new_figure
from evomine.summaries.language.grammar import S
from evomine.summaries.language.labels import DAYS, MONTHS
from evomine.summaries.plots.series import draw_series
from evomine.summaries.settings import FEW, QUANTIFIERS
from evomine.summaries.tabulate.details import Evidence, Subject

_TICKS = {"day": [str(hour) if hour % 6 == 0 else "" for hour in range(24)], "week": DAYS, "year": MONTHS}


def plot_evidence(subject: Subject, findings: list[tuple[Evidence, str, str]]) -> Figure:
    """Each finding is a sentence's evidence, its text and its quantifier."""
    series = subject.series
    figure = new_figure(0.7 + 2.6 * len(findings))
    slots = figure.add_gridspec(len(findings), 2, width_ratios=(3, 1))
    for row, (evidence, text, quantifier) in enumerate(findings):
        panel = add_panel(figure, slots[row, :] if evidence.phase is None else slots[row, 0])
        draw_series(panel, subject)
        inside = evidence.q >= 0.5
        holds = (evidence.s >= 0.5) != (quantifier == QUANTIFIERS[FEW])
        for shade, marked in ((colour(1), inside & ~holds), (colour(0), inside & holds)):
            times, values = series.broken_at(series.run_edges[1:-1], np.where(marked, series.values, np.nan))
            panel.plot(times, values, color=shade, linewidth=1.1, marker=".", markersize=1.5)
        panel.set_title("\n".join(map(plot_text, textwrap.wrap(text, 90))), loc="left", fontsize=10)
        panel.tick_params(labelsize=8)
        if evidence.phase is not None:
            _draw_cycle(add_panel(figure, slots[row, 1]), evidence, evidence.phase, series.axis.durations[0])
    keys = {"the sentence holds": colour(0), "it does not": colour(1), "it does not apply": GREY}
    figure.legend(
        [Line2D([], [], color=shade) for shade in keys.values()],
        keys,
        loc="outside lower center",
        ncols=3,
        frameon=False,
    )
    return figure


def _draw_cycle(panel: Any, evidence: Evidence, phase: np.ndarray, durations: np.ndarray) -> None:
    """The summariser's share in each hour, day or month, which shows what years of data are too dense to."""
    cycle = evidence.grammar.space.cycle
    ticks = _TICKS[cycle]
    cells = (phase * len(ticks)).astype(int)
    weights = durations * evidence.second_qualifier
    whole, held, inside = (np.bincount(cells, weights * part, len(ticks)) for part in (1, evidence.s, evidence.q))
    shades = [colour(0) if part >= 0.5 * total else GREY for part, total in zip(inside, whole, strict=True)]
    panel.bar(range(len(ticks)), 100 * held / np.where(whole > 0, whole, 1), color=shades, width=0.85)
    names = [tick if cycle == "day" else tick[0] for tick in ticks]
    panel.set(xticks=range(len(ticks)), xticklabels=names, ylim=(0, 100))
    said = [plot_text(label.name) for label in evidence.grammar.named(evidence.sides[S])]
    panel.set_ylabel("\n".join(["% of the time", *said]), fontsize=8)
    panel.tick_params(labelsize=8)
