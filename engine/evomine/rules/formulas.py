"""Columns that are formulas of one another. Rules among them would be true, and would tell nothing."""

from collections.abc import Iterator, Sequence
from itertools import combinations, combinations_with_replacement

import numpy as np
import pandas as pd
from jaxtyping import Float64, Int

from evomine.data.typed.table import is_number
from evomine.rules.attributes import Attribute
from evomine.rules.neighbours import correlation

_ROWS, _FEWEST_ROWS = 1000, 15
_RANK_CORRELATION = 0.99
_MOST_INPUTS = 5
# Four rows in five must fit this closely, in interquartile ranges. The rest may be slips of the pen.
_TOLERANCE, _FITTING_SHARE = 0.025, 0.8
_ROWS_PER_COEFFICIENT = 6


def twin_groups(attributes: Sequence[Attribute], comparable: np.ndarray) -> list[list[int]]:
    """Sets of columns that rank the rows alike, or in reverse, or that name the same categories."""
    ranks, present = (
        np.array([getattr(a, part)[:: _step(a)] for a in attributes], float) for part in ("ranks", "present")
    )
    spread = ranks**2 @ present.T
    alike = np.abs(ranks @ ranks.T) > 0.95 * np.sqrt(spread * spread.T)
    group = list(range(len(attributes)))
    for i, j in combinations(range(len(attributes)), 2):
        a, b = attributes[i], attributes[j]
        if group[i] == i and group[j] == j and comparable[i, j]:
            by_rank = a.ordered and b.ordered and not (a.is_state or b.is_state)
            if (alike[i, j] and _rank_alike(a, b)) if by_rank else _relabelled(a, b):
                group[j] = i
    groups = [[j for j, leader in enumerate(group) if leader == i] for i in sorted(set(group))]
    return [members for members in groups if len(members) > 1]


def _step(attribute: Attribute) -> int:
    return -(-len(attribute.levels) // _ROWS)


def _shared_rows(a: Attribute, b: Attribute) -> np.ndarray | None:
    """None unless either column could stand in for the other."""
    both = a.present & b.present
    return both if both.sum() >= max(_FEWEST_ROWS, 0.9 * max(a.present.sum(), b.present.sum())) else None


def _rank_alike(a: Attribute, b: Attribute) -> bool:
    if (both := _shared_rows(a, b)) is None:
        return False
    # Each pair of values counts once too, or two columns that are mostly 0 together would pass.
    pairs = pd.DataFrame({"a": a.levels[both], "b": b.levels[both]})
    ranks, distinct = pairs.rank().to_numpy().T, pairs.drop_duplicates().rank().to_numpy().T
    agreement = correlation(*ranks)
    close = abs(agreement) >= _RANK_CORRELATION and abs(correlation(*distinct)) >= _RANK_CORRELATION - 0.01
    return close and not _is_drift(ranks[0], ranks[0] - np.sign(agreement) * ranks[1])


def _relabelled(a: Attribute, b: Attribute) -> bool:
    if a.size != b.size or a.size * 3 > len(a.levels) or len(a.levels) - a.counts.max() < 5:
        return False
    if (a.present == b.present).all() and (np.sort(a.counts) != np.sort(b.counts)).any():
        return False
    if (both := _shared_rows(a, b)) is None:
        return False
    pairs = np.unique(a.levels[both].astype(int) * b.size + b.levels[both])
    return len(pairs) == len(np.unique(pairs // b.size)) == len(np.unique(pairs % b.size)) > 1


def _is_drift(values: np.ndarray, errors: np.ndarray) -> bool:
    """Series that merely drift the same way leave smooth errors, and their steps do not match."""
    return (
        correlation(errors[1:], errors[:-1]) > 0.7
        and np.abs(np.diff(errors)).mean() > 0.5 * np.abs(np.diff(values)).mean()
    )


def computed_groups(table: pd.DataFrame, attributes: Sequence[Attribute], comparable: np.ndarray) -> list[list[int]]:
    """Sets of three or more columns of which one is a sum, product, ratio or smooth function of the others."""
    numeric = [i for i, a in enumerate(attributes) if is_number(table[a.name]) and not a.is_state]
    if len(numeric) < 3:
        return []
    step = _step(attributes[0])
    values = np.array([table[attributes[i].name].to_numpy(float)[::step] for i in numeric])
    ranks = np.array([attributes[i].ranks[::step] for i in numeric])
    found: list[set[int]] = []
    for subject, inputs in sorted(_suspects(ranks, comparable[np.ix_(numeric, numeric)]), key=lambda s: len(s[1])):
        members = {subject, *inputs}
        if any(len(group & members) >= min(len(group), len(members)) - (len(members) > 3) for group in found):
            continue
        if len(rows := _computed_rows(values[subject], values[inputs])):
            # Among all rows, a smaller formula could be missed through the strays.
            own = values[:, rows]
            for spare in reversed(inputs):
                fewer = [other for other in inputs if other != spare]
                inputs = fewer if fewer and len(_computed_rows(own[subject], own[fewer])) else inputs
            found += [{subject, *inputs}] * ({subject, *inputs} not in found and len(inputs) > 1)
    return [sorted(numeric[i] for i in group) for group in found]


def _suspects(ranks: Float64[np.ndarray, "columns rows"], comparable: np.ndarray) -> Iterator[tuple[int, list[int]]]:
    """For each column, the others that best predict its ranks, added one at a time, once they predict them well."""
    centred = ranks - ranks.mean(axis=1, keepdims=True)
    centred /= np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)
    correlations = centred @ centred.T
    for subject in range(len(ranks)):
        # The closest single column may be a bystander, so the next closest get a turn at going first.
        for first in np.argsort(-np.abs(correlations[subject]) * comparable[subject])[:3].tolist():
            inputs: list[int] = []
            explained = np.zeros((0, len(ranks)))
            while len(inputs) < _MOST_INPUTS:
                own = 1 - (explained**2).sum(axis=0)
                shared = correlations[subject] - explained[:, subject] @ explained
                gains = np.where(comparable[subject] & (own > 1e-6), shared**2 / np.maximum(own, 1e-6), 0)
                best = int(gains.argmax()) if inputs else first
                if gains[best] < 1e-4:
                    break
                inputs = [*inputs, best]
                explained = np.vstack(
                    [explained, (correlations[best] - explained[:, best] @ explained) / np.sqrt(own[best])]
                )
                if len(inputs) > 1 and own[subject] - gains[best] < 0.25 and gains[best] > 0.1 * own[subject]:
                    yield subject, inputs


def _computed_rows(subject: np.ndarray, inputs: np.ndarray) -> Int[np.ndarray, " fitting"]:
    """The rows that fit a formula, of the values or of their logarithms. There are none unless nearly all do."""
    columns = np.vstack([subject, inputs])
    whole = np.flatnonzero(np.isfinite(columns).all(axis=0))
    columns = columns[:, whole]
    fitting = _fitting(columns)
    if not len(fitting) and (columns > 0).all():
        fitting = _fitting(np.log(columns))
    return whole[fitting]


def _fitting(columns: Float64[np.ndarray, "columns rows"]) -> Int[np.ndarray, " fitting"]:
    """Where the first column is a quadratic in the others or, if there are more than three, a weighted sum."""
    none = np.zeros(0, int)
    if columns.shape[1] < _FEWEST_ROWS:
        return none
    low, middle, high = np.quantile(columns / 2, [0.25, 0.5, 0.75], axis=1)[..., None]
    if not (high > low).all():
        return none
    with np.errstate(over="ignore"):
        subject, *inputs = np.clip((columns / 2 - middle) / (high - low), -1e3, 1e3)
    products = [a * b for a, b in combinations_with_replacement(inputs, 2)] if len(inputs) <= 3 else []
    design = np.array([np.ones(len(subject)), *inputs, *products])
    if len(np.unique(subject)) < _FEWEST_ROWS or len(subject) < _ROWS_PER_COEFFICIENT * len(design):
        return none
    weights = 1 / (1 + (design**2).sum(axis=0)) ** 2
    for _ in range(4):  # least squares, reweighted against stray rows
        weighted = design * weights
        errors = subject - np.linalg.lstsq(weighted @ design.T, weighted @ subject, rcond=1e-12)[0] @ design
        weights = 1 / (1 + (errors / (2 * np.median(np.abs(errors)) + 1e-9)) ** 2) ** 2
    fits = np.abs(errors) <= _TOLERANCE
    return np.flatnonzero(fits) if fits.mean() >= _FITTING_SHARE and not _is_drift(subject, errors) else none
