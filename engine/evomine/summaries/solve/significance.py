"""Whether each finalist beats chance. Every kind of sentence has a test of its own."""

import numpy as np
from jaxtyping import Bool, Int

from evomine.statistics.significance import contrast_z, critical_z, self_scaled, shift_z
from evomine.summaries.language.grammar import Grammar, R, S
from evomine.summaries.language.spaces import Layout
from evomine.summaries.prepare.blocks import Block, Others, signal_columns
from evomine.summaries.settings import FEW, Tuning
from evomine.summaries.solve.candidates import Candidates
from evomine.summaries.solve.habits import Verdicts, judge_habits
from evomine.summaries.solve.interest import Finalists
from evomine.summaries.solve.views import Graded, View
from evomine.trends.moments import PerSample
from evomine_kernels.arrays import AnyArray, masked_mean, matmul, namespace, shifted, take
from evomine_kernels.fuzzy import NO_LABEL, joined
from evomine_kernels.pieces import Pieces

# By more often or by further, and up or down.
_DRIFT_Z = float(critical_z(Tuning.level, 4))
_HALF = 0.5 - 1e-5  # a mean of memberships that is just a half must not fall either way by rounding
_LEAST_FOR_A_LINK = 9


def judge(
    block: Block,
    graded: Graded,
    view: View,
    grammar: Grammar,
    layout: Layout,
    candidates: Candidates,
    finalists: Finalists,
    links: Bool[AnyArray, "series signals"] | None,
) -> Verdicts:
    xp = namespace(view.degrees)
    space = grammar.space
    sides = xp.asarray(candidates.sides)[finalists.candidate]
    strict_z = xp.asarray(candidates.strict_z)[finalists.candidate]
    if space.kind == "calendar":
        cycle = (block.cycles[space.cycle], graded.real_cycles[space.cycle])
        return judge_habits(view, grammar, layout, *cycle, sides, finalists, strict_z)
    time = finalists.focus * view.weights.sum(axis=1, keepdims=True)
    throughout = _holds_throughout(graded, grammar, sides[..., 2]) if space.simple_form else False
    if (candidates.sides[:, 0] == NO_LABEL).all():
        return Verdicts(throughout, finalists.quantifier, finalists.share * time, time)

    q = joined(view.degrees, sides[R], layout.settings.t_norm)
    s = joined(view.degrees, sides[S], layout.settings.t_norm)
    inside = (q >= _HALF) & (view.weights[:, None] > 0)
    sign = xp.where(finalists.quantifier == FEW, -1, 1)
    z = sign * _agreement_z(q, s, view)
    if links is not None and space.kind == "states":
        # Two columns on one timetable agree under many shifts too, but they also agree in every stretch of time.
        z = xp.maximum(z, sign * _steadiness_z(q, s, view))
        linked = _linked_labels(links, grammar, layout)
        is_linked = take(linked, sides[..., 0]) & take(linked, sides[..., 1] % linked.shape[1])
        strict_z = xp.where(is_linked, xp.minimum(strict_z, Tuning.linked_z), strict_z)
    spells = (inside & ~shifted(inside, 1, False)).sum(axis=-1)
    passes = (z > strict_z) & (spells >= Tuning.least_spells)
    passes = xp.where(xp.asarray(candidates.mechanical)[finalists.candidate], finalists.asymmetry > strict_z, passes)
    if space.by_time:
        passes = xp.where(sides[..., 0] == NO_LABEL, throughout, passes)
        return Verdicts(passes, finalists.quantifier, finalists.share * time, time)
    held = (inside & (s >= _HALF)).sum(axis=-1).astype(np.float32)
    total = inside.sum(axis=-1).astype(np.float32)
    return Verdicts(passes & (held >= Tuning.least_held * total - 1e-3), finalists.quantifier, held, total)


def move_together(values: PerSample, size: AnyArray, others: Others) -> Bool[AnyArray, "series signals"]:
    """Whether a series' changes follow each other column's changes or its level, over short or longer steps."""
    xp = namespace(values)
    signals = xp.concatenate([values[:, None].astype(np.float32), others.signals], axis=1)
    strongest = 0
    for count in Tuning.link_rows:
        opens = xp.arange(values.shape[1]) % xp.maximum(size // count, 1) == 0
        rows = Pieces.opened_by(opens, size, min(2 * count + 1, values.shape[1]))
        real = rows.used[:, None, 1:]
        means = rows.total(signals) / xp.maximum(rows.sizes, 1).astype(np.float32)[:, None]
        moves = xp.diff(means, axis=-1)
        moves = xp.sign(moves) * xp.sqrt(xp.abs(moves)) * (xp.abs(moves) > 1e-5)
        mine = moves[:, :1]
        theirs = xp.concatenate([moves[:, 1:], means[:, 1:, 1:]], axis=1)
        products = xp.where(real, (mine - masked_mean(mine, real)) * (theirs - masked_mean(theirs, real)), 0)
        by_stretch = self_scaled(Pieces.even(rows.count - 1, Tuning.stretches, moves.shape[-1]).total(products), 1e-4)
        strongest = xp.maximum(strongest, xp.maximum(xp.abs(shift_z(mine, theirs, real)), xp.abs(by_stretch)))
    return (xp.maximum(*xp.split(strongest, 2, axis=1)) > others.link_z) & (size >= _LEAST_FOR_A_LINK)


def _holds_throughout(graded: Graded, grammar: Grammar, label: Int[AnyArray, "series sentences"]) -> AnyArray:
    """For a sentence with no qualifier. A level needs no test."""
    xp = namespace(label)
    scale = graded.scales[grammar.space.scale]
    is_level = xp.asarray(grammar.marks(lambda label: label.attribute == "level"))[label]
    directions = {"increasing": 1, "decreasing": -1}
    direction = xp.asarray(grammar.marks(lambda label: directions.get(label.name, 0), 0))[label]
    is_quiet = (scale.noise < Tuning.quiet) & (grammar.space.scale == "fine")
    return is_level | xp.where(direction == 0, is_quiet, direction * scale.drift > _DRIFT_Z)


def _agreement_z(q: AnyArray, s: AnyArray, view: View) -> AnyArray:
    """Against shifts of one side in time."""
    xp = namespace(q)
    weights = view.weights[:, None]
    whole = weights.sum(axis=-1, keepdims=True)
    root = xp.sqrt(weights / masked_mean(weights, weights > 0))
    x, y = (root * (side - matmul(side, view.weights[..., None]) / whole) for side in (q, s))
    return shift_z(x, y, weights > 0)


def _steadiness_z(q: AnyArray, s: AnyArray, view: View) -> AnyArray:
    stretches = Pieces.even(view.rows.count, Tuning.stretches, view.weights.shape[1])
    weights = view.weights[:, None]
    inside = q * weights
    return contrast_z(*(stretches.total(terms) for terms in (weights, inside, s * weights, inside * s)))[0]


def _linked_labels(links: AnyArray, grammar: Grammar, layout: Layout) -> Bool[AnyArray, "series labels+1"]:
    columns = signal_columns(layout)
    of_label = grammar.marks(lambda label: [label.column == column for column in columns], [False] * len(columns))
    return (links[:, None] & of_label).any(axis=2) | (np.arange(len(of_label)) == len(of_label) - 1)
