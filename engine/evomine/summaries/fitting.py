"""Labels fitted to a series."""

import numpy as np

from evomine.summaries.profiles import Profile
from evomine.summaries.scales import Scale
from evomine.summaries.timeline import Timeline
from evomine.summaries.vocabulary import SLOPES, Labels, Vocabulary, key_of

_NAMES = {
    "duration": ("short", "average", "long"),
    "variability": ("low", "moderate", "high"),
    "level": ("low", "moderate", "high"),
}
_TIMES_OF_DAY: Labels = {
    "morning": (5.5, 6.5, 11.5, 12.5),
    "afternoon": (11.5, 12.5, 17.5, 18.5),
    "evening": (17.5, 18.5, 21.5, 22.5),
    "night": (21.5, 22.5, 5.5, 6.5),
}
_DAYS: Labels = {"weekday": (0, 0, 5, 5), "weekend": (5, 5, 7, 7)}
# In standard deviations from the mean. The labels change at ±0.43, which would cut a normal variable into thirds.
_DEVIATIONS = np.array([-0.58, -0.28, 0.28, 0.58])
_LEAST_LOG_SPREAD = 0.6  # so that trends that are much alike are all "average"
# In usual slopes: from constant to moving, from slowly to neither, and from neither to quickly.
_STEEPNESS = np.array([0.1, 0.25, 0.7, 1.1, 1.2, 1.8])


def fit_vocabulary(timeline: Timeline, scales: dict[str, Scale], profile: Profile, given: Vocabulary) -> Vocabulary:
    """Labels for every attribute that tells trends apart. Those of `given` are kept as they are."""
    fitted: dict[str, Labels | None] = {}
    if "level" in profile.attributes:
        fitted["level"] = _level_labels(timeline)
    for scale in scales.values():
        for attribute, values in scale.attributes.items():
            if attribute == "slope":
                fitted[key_of(attribute, scale.name)] = _slope_labels(scale, timeline)
            else:
                fit = _quintile_labels if profile.quantile_labels else _ratio_labels
                fitted[key_of(attribute, scale.name)] = fit(values, _NAMES[attribute])
    if profile.context:
        fitted |= {"time_of_day": _TIMES_OF_DAY} if "day" in timeline.cycles else {}
        fitted |= {"day": _DAYS} if timeline.cycles.keys() & {"day", "week"} else {}
    attributes = {key: labels for key, labels in fitted.items() if labels} | dict(given)
    series = timeline.series
    return Vocabulary(
        attributes, series.unit, None if profile.quantile_labels else series.log_offset, profile.variability
    )


def _three(names: tuple[str, ...], corners: np.ndarray) -> Labels:
    a, b, c, d = corners.tolist()
    return dict(zip(names, ((-np.inf, -np.inf, a, b), (a, b, c, d), (c, d, np.inf, np.inf)), strict=True))


def _quintile_labels(values: np.ndarray, names: tuple[str, ...]) -> Labels | None:
    if np.ptp(values) <= 1e-9 * values.max():
        return None
    quintiles = (0.2, 0.4, 0.6, 0.8)
    corners = np.quantile(values, quintiles)
    if not (np.diff(corners) > 0).all():  # many ties would put one value fully in two labels
        corners = np.quantile(np.unique(values), quintiles)
    return _three(names, corners)


def _ratio_labels(values: np.ndarray, names: tuple[str, ...]) -> Labels | None:
    logs = np.log(values[values > 0])
    if len(logs) < 3:
        return None
    return _three(names, np.exp(logs.mean() + max(logs.std(), _LEAST_LOG_SPREAD) * _DEVIATIONS))


def _level_labels(timeline: Timeline) -> Labels | None:
    series = timeline.series
    low, high = np.quantile(series.standardised, [0.01, 0.99])
    if low == high:
        low, high = series.standardised.min(), series.standardised.max()
    if low == high:
        return None
    mean = np.clip(series.standardised, low, high).mean()
    # A series that rests near one end of its range must still be able to be low, or high.
    reach = np.minimum(1, np.array([mean - low, mean - low, high - mean, high - mean]) * 1.3)
    corners = np.median(series.analysed) + series.spread * (mean + reach * _DEVIATIONS)
    return _three(_NAMES["level"], series.in_user_units(corners))


def _slope_labels(scale: Scale, timeline: Timeline) -> Labels:
    """Multiples of the distance travelled in a unit of time, which a mostly flat series does not bring to 0."""
    spread, durations = timeline.series.spread, scale.durations
    travelled = np.minimum(np.abs(scale.attributes["slope"]) * durations, 6 * spread).sum()
    # Each trend drifts by about its noise, so less than that is no movement.
    usual = max(travelled, 2 * scale.noise * spread * len(durations)) / durations.sum()
    a, b, c, d, e, f = (usual * _STEEPNESS).tolist()
    rising = [(a, b, c, d), (a, b, np.inf, np.inf), (e, f, np.inf, np.inf)]
    falling = [(-z, -y, -x, -w) for w, x, y, z in reversed(rising)]
    return dict(zip(SLOPES, [*falling, (-b, -a, a, b), *rising], strict=True))
