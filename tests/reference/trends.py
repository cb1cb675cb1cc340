"""Segmentation methods, one fit at a time. Each returns the segments' starts."""

import math

import numpy as np

from reference.sequences import residual


def top_down(times, values, max_error, first=0):
    if len(values) < 3 or residual(times, values) <= max_error:
        return [first]
    least = min(len(values) // 2, 2)
    cut = min(
        range(least, len(values) - least + 1),
        key=lambda k: round(residual(times[:k], values[:k]) + residual(times[k:], values[k:]), 9),
    )
    left, right = np.s_[:cut], np.s_[cut:]
    return top_down(times[left], values[left], max_error, first) + top_down(
        times[right], values[right], max_error, first + cut
    )


def sliding_window(times, values, max_error, also=lambda times, values: True):
    starts = [0]
    for last in range(1, len(values)):
        window = times[starts[-1] : last + 1], values[starts[-1] : last + 1]
        if len(window[0]) > 2 and not (residual(*window) <= max_error and also(*window)):
            starts.append(last)
    return starts


def sklansky_gonzalez(times, values, max_error):
    step, stretch = np.median(np.diff(times)), 0.1 / (0.6 * math.sqrt(max_error))

    def cones_meet(times, values):
        x, y = (times[1:] - times[0]) / step, (values[1:] - values[0]) * stretch
        angles, halves = np.arctan2(y, x), np.arcsin(0.1 / np.hypot(x, y))
        return (angles - halves).max() <= (angles + halves).min()

    return sliding_window(times, values, max_error, cones_meet)
