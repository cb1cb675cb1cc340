"""Local refinement: each condition in turn gets its best bounds, given the others, or goes if it is idle."""

from collections.abc import Callable
from typing import Any

import numpy as np

from evomine.rules.attributes import Attribute, Levels
from evomine.rules.measures import Goal, Tally
from evomine.rules.terms import Coded, Draft, Term
from evomine_kernels.rule_counts import RuleCounts

MOST_CATEGORIES = 10
_PASSES = 4
_UNACCEPTABLE = 1e6  # puts a rule that misses a floor behind all those that do not

# From histograms summed over some levels, and the cost of naming those levels, to a score.
Scorer = Callable[[np.ndarray, Any], np.ndarray]


def tally_of(table: Coded, draft: Draft) -> Tally:
    known, lead, follow = table.known(draft), table.holds(*draft.premises), table.holds(draft.conclusion)
    sizes: list[Any] = [np.count_nonzero(rows) for rows in (lead, follow, lead & follow, known, lead & known)]
    return Tally(
        RuleCounts(*sizes[:3]), sizes[3], sizes[4], len(draft.premises), table.cost(draft), draft.conclusion.column
    )


def meets_floors(table: Coded, goal: Goal, draft: Draft) -> bool:
    return bool(goal.assess(tally_of(table, draft), np).closeness == 1)


def refined(table: Coded, goal: Goal, draft: Draft) -> Draft:
    for _ in range(_PASSES):
        before = draft
        for premise in before.premises:
            draft = _with_best_premise(table, goal, draft, premise)
        draft = _with_best_conclusion(table, goal, draft)
        if draft == before:
            break
    return draft


def _score(goal: Goal, tally: Tally) -> np.ndarray:
    assessment = goal.assess(tally, np)
    return assessment.score - _UNACCEPTABLE * (assessment.closeness < 1)


def _with_best_premise(table: Coded, goal: Goal, draft: Draft, premise: Term) -> Draft:
    rest, attribute, now = draft.without(premise), table.attributes[premise.column], tally_of(table, draft)
    others = table.holds(*rest.premises)
    subsets = others, others & table.known(draft), others & table.holds(draft.conclusion)
    other_costs = now.cost - attribute.cost(premise.levels)

    def score(sums: np.ndarray, cost: Any) -> np.ndarray:
        counts = RuleCounts(sums[0], now.counts.consequent, sums[2])
        return _score(goal, now._replace(counts=counts, known_antecedent=sums[1], cost=other_costs + cost))

    levels, best = _best_levels(attribute, premise.levels, np.array([attribute.histogram(s) for s in subsets]), score)
    if rest.premises and _score(goal, tally_of(table, rest)) >= best:
        return rest
    return draft._replace(premises=tuple(Term(t.column, levels) if t == premise else t for t in draft.premises))


def _with_best_conclusion(table: Coded, goal: Goal, draft: Draft) -> Draft:
    column, levels = draft.conclusion
    attribute, now = table.attributes[column], tally_of(table, draft)
    other_costs = now.cost - attribute.cost(levels)

    def score(sums: np.ndarray, cost: Any) -> np.ndarray:
        counts = RuleCounts(now.counts.antecedent, sums[0], sums[1])
        return _score(goal, now._replace(counts=counts, cost=other_costs + cost))

    histograms = np.array([attribute.counts, attribute.histogram(table.holds(*draft.premises))])
    return draft._replace(conclusion=Term(column, _best_levels(attribute, levels, histograms, score)[0]))


def _best_levels(attribute: Attribute, levels: Levels, histograms: np.ndarray, score: Scorer) -> tuple[Levels, float]:
    """`histograms` runs from all the rows in question to those that bear the rule out."""
    if attribute.low_costs is None or attribute.high_costs is None:
        return _best_categories(attribute, histograms, score)
    below = np.pad(np.cumsum(histograms, axis=1), ((0, 0), (1, 0)))
    low, high, top = levels[0], levels[-1], attribute.size - 1
    for moving_low in (True, False):
        lows, highs = (
            (np.arange(high + 1), np.array([high])) if moving_low else (np.array([low]), np.arange(low, top + 1))
        )
        scores = score(below[:, highs + 1] - below[:, lows], attribute.low_costs[lows] + attribute.high_costs[highs])
        best = int(np.where((lows == 0) & (highs == top), -np.inf, scores).argmax())
        low, high = (best, high) if moving_low else (low, low + best)
    return range(low, high + 1), float(scores[best])


def _best_categories(attribute: Attribute, histograms: np.ndarray, score: Scorer) -> tuple[Levels, float]:
    """The best few by their rate of hits, which is drawn towards the overall one so that a rare fluke is not first."""
    named = len(attribute.categories or ())
    rows, hits = histograms[0, :named], histograms[-1, :named]
    rates = (hits + 5 * hits.sum() / max(rows.sum(), 1)) / (rows + 5)
    order = np.argsort(-rates, kind="stable")[: min(MOST_CATEGORIES, attribute.size - 1)]
    sets = [tuple(sorted(order[:count].tolist())) for count in range(1, len(order) + 1)]
    sets += [(level,) for level in order[1:].tolist()]
    sums = np.hstack([np.cumsum(histograms[:, order], axis=1), histograms[:, order[1:]]])
    scores = score(sums, np.array([attribute.cost(levels) for levels in sets]))
    return sets[scores.argmax()], float(scores.max())
