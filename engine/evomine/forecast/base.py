"""`em.CaseBase`."""

from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from evomine.base.archive import Archive, write_archive
from evomine.base.devices import device_name, using
from evomine.base.errors import InputError, check_integer, check_number, check_seed, collecting_notices, notify
from evomine.data.blocks.long_series import LongSeries
from evomine.data.options import SeriesOptions
from evomine.data.reading import as_panel, is_path
from evomine.data.series import one_series
from evomine.display.escaping import printable
from evomine.display.result import Run
from evomine.forecast import history
from evomine.forecast.footprints import Footprints
from evomine.forecast.grid import Grid
from evomine.forecast.period import STRONG, main_period
from evomine.forecast.result import Forecast
from evomine.forecast.retrieval import Costs, Ends, Memory, Present, nearest
from evomine.forecast.reuse import adapted, middle_and_range
from evomine.forecast.seasons import SECONDS, chosen_season, phases
from evomine.forecast.similarity import similarity_of

_LENGTH, _LONGEST_YEAR = 12, 60  # in samples: an episode, unless the series has a period; and a year, to be one
_GPU_SAVING = 0.0  # one query is too little work
_CASES, _FEWEST_CASES = 40, 8
_WORSE, _TIMES_WORSE = 0.5, 1.5  # how much more than the third nearest a case may cost
_REVISION, _WIDENINGS = 0.1, (0.5, 5.0)


class CaseBase:
    """A series kept as cases: each episode of `length` samples, with what followed it.

    Episodes match by their shape under DTW, by their last value if `level`, and by their place in the `season`:
    "year", "week", "day", a number of samples, or None. Other options are those of `summarize`.
    """

    FORMAT = 2  # which only a case base of differences needs

    _memory: Memory
    _footprints: Footprints
    _learned_from: int  # samples
    _resample: str | float | None  # later values are averaged as the first were
    _last_reading: float | None  # which the next value's difference is from, if the history is of differences

    def __init__(
        self,
        series: Any,
        *,
        length: int | None = None,
        season: str | float | None = "auto",
        level: bool = True,
        seed: int = 0,
        device: str = "auto",
        **options: Any,
    ) -> None:
        chosen_options = SeriesOptions(**options)
        panel = as_panel(series, chosen_options)
        data = one_series(panel, chosen_options)
        self._last_reading = None
        if chosen_options.transform == "diff":
            with collecting_notices():  # they have been given
                self._last_reading = float(history.raw_series(panel, data.name, options).values[-1])
        lag, strength = main_period(Grid.of((data,)).values)
        period, run = lag * (strength >= STRONG), int(np.diff(data.run_edges).max())
        chosen = chosen_season(data, season, lag)
        if length is None:
            is_long_year = data.unit == "seconds" and period * data.step > 0.9 * SECONDS["year"]
            length = _LENGTH if not period or (is_long_year and period > _LONGEST_YEAR) else round(period)
            length = max(2, min(length, run // 4))
        if check_integer("length", length, 2) >= run:
            raise InputError(
                f"a case is an episode of {length:,} samples and what followed, but the longest stretch of "
                f"{data.name!r} with no gap has {run:,}"
            )
        self.seed, self.device, self.widening = check_seed(seed), device, 1.0
        size = options.get("resample")
        self._resample = size if size is None else str(getattr(size, "freqstr", size))
        self._learn(Memory(data, int(length), chosen, bool(level), 0, 1))

    @property
    def length(self) -> int:
        return self._memory.length

    @property
    def season(self) -> str | float | None:
        season = self._memory.season
        return season / self._memory.series.step if isinstance(season, float) else season

    @property
    def footprint(self) -> np.ndarray:
        """For each sample, the pattern of the quarter episode that ends with it."""
        return self._footprints.symbols.copy()

    def __len__(self) -> int:
        return len(self._memory.cases(1, len(self._memory.grid)))

    def __repr__(self) -> str:
        name = printable(self._memory.series.name)
        return f"CaseBase of {name}: {len(self):,} cases of {self.length:,} samples, season {self.season}"

    def retrieve(self, query: Any = None, *, k: int = 10, horizon: int = 1, exhaustive: bool = False) -> pd.DataFrame:
        """The `k` past episodes most like the end of `query`, or of the history, whose next `horizon` are known.

        A query with times is given only cases that were complete by its last. `exhaustive` skips the index.
        """
        ends, costs, _ = self._retrieved(self._present(query)[0], check_integer("k", k, 1), horizon, exhaustive)
        return self._table(ends, costs)

    def forecast(
        self, horizon: int, query: Any = None, *, k: int | None = None, coverage: float = 0.8, exhaustive: bool = False
    ) -> Forecast:
        """The next `horizon` samples, from what followed the `k` nearest cases, with a range that holds `coverage`."""
        memory, coverage = self._memory, check_number("coverage", coverage, 0, 1, above=True)
        present, recent = self._present(query)
        count = _CASES if k is None else check_integer("k", k, 1)
        ends, costs, compared = self._retrieved(present, count, horizon, exhaustive)
        if k is None and len(ends) > _FEWEST_CASES:  # a short or unusual history has few true precedents
            kept = max(_FEWEST_CASES, int((costs <= costs[2] + min(_WORSE, _TIMES_WORSE * costs[2]) + 1e-9).sum()))
            ends, costs = ends[:kept], costs[:kept]
        values = memory.grid.values[:, 0]
        futures = adapted(values[ends[:, None] + np.arange(horizon)[None, :]], values[ends - 1], present.values[-1])
        value, low, high = self._in_user_units(middle_and_range(futures, coverage, self.widening))
        table = pd.DataFrame({"step": np.arange(1, horizon + 1), "value": value, "low": low, "high": high})
        if recent.unit != "rows":
            table.insert(1, "time", memory.series.following(horizon, recent.times))
        settings = {"horizon": horizon, "length": self.length, "season": self.season, "level": memory.level}
        settings |= {"k": len(ends), "coverage": coverage, "widening": self.widening, "exhaustive": exhaustive}
        with using(self.device, _GPU_SAVING):
            run = Run(self.seed, device_name(), settings, compared)
        return Forecast(table, self._table(ends, costs), self._in_user_units(futures), recent, run)

    def revise(self, forecast: Forecast, actual: Any) -> pd.DataFrame:
        """Set a forecast beside what happened. Later ranges widen if too much fell outside, or else narrow."""
        observed, timed = history.later_samples(
            actual, self._memory.series, "actual", self._resample, self._last_reading
        )
        key = "time" if timed and "time" in forecast.table else "step"
        steps = (observed.first_row if timed else observed.times) + 1
        known = pd.Series(observed.values, observed.times if key == "time" else steps)
        table = forecast.table.assign(actual=forecast.table[key].map(known)).dropna(subset="actual")
        if table.empty:
            raise InputError("none of the actual values falls on a step of the forecast")
        inside = table["actual"].between(table["low"], table["high"])
        change = np.exp(_REVISION * (forecast.run.settings["coverage"] - inside.mean()))
        self.widening = float(np.clip(self.widening * change, *_WIDENINGS))
        return table.assign(error=table["value"] - table["actual"], inside=inside)

    def retain(self, values: Any, **options: Any) -> "CaseBase":
        """Add what has happened since. Values with no times follow on directly. `options` say how to read a file."""
        old = self._memory
        resample = options.pop("resample", self._resample)
        if options.get("transform") == "diff" and self._last_reading is None:
            raise InputError("the case base is not of differences, so what it retains cannot be")
        values = as_panel([values] if np.isscalar(values) and not is_path(values) else values, SeriesOptions(**options))
        later = history.later_samples(values, old.series, "what is retained", resample, self._last_reading, **options)
        series = history.extended(old.series, *later)
        if self._last_reading is not None:
            self._last_reading = float(history.raw_series(values, series.name, options).values[-1])
        if series.log_offset != old.series.log_offset or len(series.values) > 2 * self._learned_from:
            self._learn(replace(old, series=series))
        else:
            memory = replace(old, series=series)
            self._memory, self._footprints = memory, self._footprints.extended(memory.grid, memory.piece)
        return self

    def save(self, path: str | PathLike[str]) -> None:
        fields, arrays = history.stored(self._memory.series)
        fields |= {name: getattr(self._memory, name) for name in ("length", "season", "level", "centre", "spread")}
        fields |= {"seed": self.seed, "widening": self.widening, "learned_from": self._learned_from}
        fields |= {"resample": self._resample, "last_reading": self._last_reading}
        version = 1 if self._last_reading is None else self.FORMAT
        write_archive(path, Archive("CaseBase", version, fields, arrays | self._footprints._asdict()))

    @classmethod
    def from_archive(cls, archive: Archive) -> "CaseBase":
        fields, base, series = archive.fields, cls.__new__(cls), history.restored(archive)
        base.seed, base.device, base._learned_from = check_seed(fields["seed"]), "auto", int(fields["learned_from"])
        base._resample = fields.get("resample")
        base._last_reading = None if fields.get("last_reading") is None else float(fields["last_reading"])
        if fields["season"] not in (None, *SECONDS):
            check_number("season", fields["season"], 0, above=True)
        base.widening = check_number("widening", fields["widening"], *_WIDENINGS)
        scale = float(fields["centre"]), check_number("spread", fields["spread"], 0, above=True)
        length = check_integer("length", fields["length"], 2, len(series.values))
        base._memory = Memory(series, length, fields["season"], bool(fields["level"]), *scale)
        base._footprints = Footprints(archive.arrays["patterns"], archive.arrays["symbols"])
        symbols = base._footprints.symbols
        if symbols.shape != series.values.shape or symbols.max() >= len(base._footprints.patterns):
            raise ValueError("its footprint does not fit its history")
        return base

    def _learn(self, memory: Memory) -> None:
        self._memory = replace(memory, centre=float(np.median(memory.series.analysed)), spread=memory.series.spread)
        self._footprints = Footprints.learned(self._memory.grid, memory.piece, self.seed)
        self._learned_from = len(memory.series.values)

    def _present(self, query: Any) -> tuple[Present, LongSeries]:
        memory, known = self._memory, self._memory.series
        recent, timed = (
            (known, True)
            if query is None
            else history.later_samples(
                query, known, "the query", self._resample, None if self._last_reading is None else np.nan
            )
        )
        values = recent.values[max(recent.run_edges[-2], len(recent.values) - self.length) :]
        if known.log_offset is not None:
            values = np.log(np.maximum(values + known.log_offset, (known.values.min() + known.log_offset) / 2))
        if missing := self.length - len(values):
            notify(
                f"the present episode has only {len(values):,} of its {self.length:,} samples; the first is repeated"
            )
        open_days = known.axis.open_days[0]
        phase = float(phases(recent.times[-1:], memory.season, open_days)[0]) if timed and memory.season else None
        stop = int(known.times.searchsorted(recent.times[-1], side="right")) if timed else len(known.values)
        return Present(memory.scaled(np.pad(values, (missing, 0), mode="edge")), phase, stop), recent

    def _retrieved(self, present: Present, count: int, horizon: int, exhaustive: bool) -> tuple[Ends, Costs, int]:
        ends = self._memory.cases(check_integer("horizon", horizon, 1), present.stop)
        if not len(ends):
            raise InputError(
                f"no past episode of {self.length:,} samples is followed by {horizon:,} known ones; "
                "shorten the horizon or the length"
            )
        if not exhaustive:
            ends = self._memory.shortlist(present, ends, self._footprints, count)
        with using(self.device, _GPU_SAVING):
            costs = self._memory.costs(present, ends)
        chosen = nearest(ends, costs, count, max(1, self.length // 2))
        return ends[chosen], costs[chosen], len(ends)

    def _table(self, ends: Ends, costs: Costs) -> pd.DataFrame:
        place = self._memory.series.locate(ends - self.length, ends)
        return pd.DataFrame({**place, "similarity": similarity_of(np.sqrt(costs))})

    def _in_user_units(self, scaled: np.ndarray) -> np.ndarray:
        """What rests on zero, such as a flow or a count, is not forecast to go below it."""
        series = self._memory.series
        values = series.in_user_units(self._memory.centre + scaled * self._memory.spread)
        return np.maximum(values, 0) if self._rests_on_zero else values

    @property
    def _rests_on_zero(self) -> bool:
        series = self._memory.series
        return series.log_offset is not None or (series.values.min() == 0 and (series.values == 0).sum() > 1)
