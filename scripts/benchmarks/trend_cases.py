from collections.abc import Callable
from typing import Any

import numpy as np

import evomine as em
from benchmarks.case import Case, real_data

_MAX_ERROR = 20.0  # aeon's default


def bottom_up_case() -> Case:
    values = em.read_series(real_data("sensors/ambient_temperature_system_failure.csv"))["value"].to_numpy()

    def peers() -> dict[str, Callable[[], Any]]:
        from aeon.transformations.series import PLASeriesTransformer

        return {"aeon": lambda: PLASeriesTransformer(_MAX_ERROR, "bottom up").fit_transform(values)}

    def agree(trends: Any, theirs: np.ndarray) -> bool:
        """aeon refits its earlier lines rather than the data, so only the quality of the fits can be compared."""
        sizes = (trends["end"] - trends["start"]).to_numpy()
        middle, slope, level = (
            np.repeat(column.to_numpy(), sizes)
            for column in (trends["start"] + (sizes - 1) / 2, trends["slope"], trends["level"])
        )
        ours = level + slope * (np.arange(len(values)) - middle)
        return bool(np.std(values - ours) <= 1.05 * np.std(values - theirs.ravel()))

    return Case(lambda: em.segment(values, max_error=_MAX_ERROR), peers, agree, "samples", len(values), len(values))


CASES: dict[str, tuple[float, Callable[[], Case]]] = {"bottom-up segmentation": (500, bottom_up_case)}
