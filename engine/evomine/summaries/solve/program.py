"""The solver: from a block's arrays to each series' sentences, trends and labels."""

from functools import partial
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float32, Float64, Int

from evomine.base.blocks import map_arrays
from evomine.summaries.language.grammar import R, grammars_of
from evomine.summaries.language.spaces import Layout
from evomine.summaries.prepare.blocks import Block
from evomine.summaries.solve.candidates import candidates_of
from evomine.summaries.solve.fitting import Fitted
from evomine.summaries.solve.interest import finalists_of, quantifier_worth
from evomine.summaries.solve.scoring import PerSentence, has_labels, is_true, measure, shares
from evomine.summaries.solve.selection import Gists, choose, gists_of, probes_of
from evomine.summaries.solve.significance import judge, move_together
from evomine.summaries.solve.views import Graded, grade
from evomine.trends.attributes import Attributes
from evomine_kernels.arrays import AnyArray, is_needless, largest, namespace, take, take_rows
from evomine_kernels.fuzzy import NO_LABEL, joined


class Chosen(NamedTuple):
    """Each series' sentences. Only the places that are `found` mean anything."""

    found: Bool[AnyArray, "series sentences"]
    space: Int[AnyArray, "series sentences"]  # its number in the layout
    sentence: Int[AnyArray, "series sentences"]  # its number in that space's grammar
    quantifier: Int[AnyArray, "series sentences"]
    share: PerSentence
    focus: PerSentence
    otherwise: PerSentence
    held: PerSentence  # of occasions, of trends, or of time in steps
    total: PerSentence


class Solution(NamedTuple):
    chosen: Chosen
    measures: Float32[AnyArray, "series sentences 4"]
    trends: Attributes
    vocabulary: dict[str, Fitted]
    known: tuple[Bool[AnyArray, "series labels+1"], ...]  # of each space's labels
    mean_durations: dict[str, Float64[AnyArray, "series 1"]]  # of each scale's trends; NaN if it lacks the scale


def solve(block: Block, layout: Layout) -> Solution:
    graded = grade(block, layout)
    xp = namespace(block.series.values)
    chosen = _short_list(block, graded, layout) if layout.settings.profile.curated else _all_true(block, graded, layout)
    measures = xp.zeros((*chosen.found.shape, 4), np.float32)
    for number, (grammar, view) in enumerate(zip(grammars_of(layout), graded.views, strict=True)):
        own = chosen.found & (chosen.space == number)
        if not is_needless(own):
            sides = xp.asarray(grammar.sides)[chosen.sentence * own]
            measures = xp.where(own[..., None], measure(view, layout, chosen.quantifier, sides), measures)
    if not layout.settings.profile.curated:
        chosen = chosen._replace(found=chosen.found & is_true(measures[..., 0], chosen.focus, layout))
    step = block.series.axis.step
    mean_durations = {
        name: xp.where(scale.usable, step * scale.durations.sum(axis=1, keepdims=True) / scale.trends.count, np.nan)
        for name, scale in graded.scales.items()
    }
    known = tuple(view.known for view in graded.views)
    return Solution(chosen, measures, graded.table, graded.vocabulary, known, mean_durations)


def _short_list(block: Block, graded: Graded, layout: Layout) -> Chosen:
    """The default profile's sentences: worth reading, tested against chance, and not repeating one another."""
    axis = block.series.axis
    xp = namespace(axis.clock)
    probes, probed = probes_of(axis)
    links = None
    parts = []
    earlier = 0
    for number, (grammar, view) in enumerate(zip(grammars_of(layout), graded.views, strict=True)):
        candidates = candidates_of(grammar, layout.short)
        if not len(candidates.sides):
            continue
        best = finalists_of(view, grammar, candidates, layout, block.met.get(number))
        first = earlier
        earlier += len(candidates.sides)
        if is_needless(best.worth > 0):
            continue
        if links is None and block.others is not None and grammar.space.kind == "states":
            links = move_together(graded.segmented.scaled.values, axis.size, block.others)
        verdicts = judge(block, graded, view, grammar, layout, candidates, best, links)
        sentences = Chosen(
            verdicts.passes,
            xp.full_like(best.candidate, number),
            xp.asarray(candidates.places)[best.candidate],
            verdicts.quantifier,
            best.share,
            best.focus,
            best.otherwise,
            verdicts.held,
            verdicts.total,
        )
        worth = best.worth * verdicts.passes * quantifier_worth(verdicts.quantifier) / quantifier_worth(best.quantifier)
        if is_needless(worth > 0):
            continue
        passed = largest(worth, worth.shape[1])
        sentences, candidate, worth = map_arrays(partial(take_rows, labels=passed), (sentences, best.candidate, worth))
        qualifying = view.degrees[:, np.append(np.arange(grammar.qualifying.max(initial=0) + 1), NO_LABEL)]
        probed_degrees = take(qualifying, take(view.rows.owner, probes)) * probed[:, None]
        when = joined(probed_degrees, xp.asarray(candidates.sides)[candidate][R], layout.settings.t_norm)
        parts.append((sentences, first + candidate, worth, when))
    if not parts:
        nothing = np.zeros((len(block.series.values), 1), int)
        return Chosen(nothing > 0, *[nothing] * (len(Chosen._fields) - 1))
    sentences, candidate, worth, when = map_arrays(lambda *columns: xp.concatenate(columns, axis=1), *parts)
    gists = Gists(*(xp.asarray(table)[candidate] for table in gists_of(layout)))
    places, found = choose(gists, worth, when, layout.settings.count)
    return Chosen(found, *(take_rows(column, places) for column in sentences[1:]))


def _all_true(block: Block, graded: Graded, layout: Layout) -> Chosen:
    """The paper's sentences: every one that the search met, under each quantifier."""
    xp = namespace(block.series.values)
    quantifiers = len(layout.settings.profile.quantifiers)
    parts = []
    for number, (grammar, view) in enumerate(zip(grammars_of(layout), graded.views, strict=True)):
        quantifier, sentence = np.divmod(np.arange(quantifiers * len(grammar.sides)), len(grammar.sides))
        found = has_labels(view.known, grammar.sides)[:, sentence]
        if number in block.met:
            found &= block.met[number].reshape(found.shape)
        share, focus = (part[:, sentence] for part in shares(view, grammar, layout))
        if grammar.space.by_time:
            total = focus * view.weights.sum(axis=1, keepdims=True)
            held = share * total
        else:
            halves = view._replace(degrees=(view.degrees >= 0.5).astype(np.float32))
            counted, portion = (part[:, sentence] for part in shares(halves, grammar, layout))
            total = portion * view.weights.sum(axis=1, keepdims=True)
            held = xp.where(total > 0, counted * total, 0)
        columns = (found, number, sentence, quantifier, share, focus, np.float32("nan"), held, total)
        parts.append(Chosen(*(xp.broadcast_to(column, found.shape) for column in columns)))
    return map_arrays(lambda *columns: xp.concatenate(columns, axis=1), *parts)
