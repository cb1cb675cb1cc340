"""The quality of rules, from their counts. The same lines run on the device, and in float64 on the host."""

import math
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, NamedTuple

import jax

from evomine_kernels.rule_counts import RuleCounts

HISTORY = ("confidence", "comprehensibility", "interestingness", "support")
# A further condition must earn its place by raising a rule's merit by about a sixth.
_BREVITY = 0.85
# Unless the caller sets a confidence, a rule needs this one, or else this lift if it concludes a category.
_CONFIDENCE, _STATE_LIFT = 0.6, 2.0
_LEAST_CERTAINTY = 0.1
_RARE_LIFT = 5.0  # will do instead of that certainty, for a target's category
# What holds for nearly all rows is easy to conclude, and says little. An interval can always be widened until it does.
_LEAST_STATE_LIFT, _LEAST_INTERVAL_LIFT = 1.05, 1.2


class RuleMeasures(NamedTuple):
    support: Any
    confidence: Any
    lift: Any
    leverage: Any
    conviction: Any
    certainty: Any
    comprehensibility: Any
    interestingness: Any
    information: Any


def rule_measures(counts: RuleCounts, rows: Any, concluded: Any, conditions: Any, xp: ModuleType) -> RuleMeasures:
    """Conviction counts half an exception where there is none, so that a search can compare such rules."""
    support, confidence, recall = (counts.both / xp.maximum(n, 1) for n in (rows, counts.antecedent, counts.consequent))
    reach, base = counts.antecedent / rows, counts.consequent / rows
    room = xp.where(confidence > base, 1 - base, base)
    return RuleMeasures(
        support=support,
        confidence=confidence,
        lift=confidence * rows / xp.maximum(counts.consequent, 1),
        leverage=support - reach * base,
        conviction=counts.antecedent * (1 - base) / xp.maximum(counts.antecedent - counts.both, 0.5),
        certainty=(confidence - base) / xp.where(room > 0, room, 1) * (counts.antecedent > 0),
        comprehensibility=xp.log1p(concluded) / xp.log1p(xp.maximum(conditions, 1)),
        interestingness=confidence * recall * (1 - support),
        information=surprise(counts.both, counts.antecedent, base, xp) / rows,
    )


def surprise(hits: Any, trials: Any, rate: Any, xp: ModuleType) -> Any:
    """The log likelihood ratio, in nats, of the hits' own rate against `rate`."""

    def part(seen: Any, expected: Any) -> Any:
        return seen * xp.log(xp.maximum(seen, 1) / xp.maximum(expected, 1e-9))

    return part(hits, trials * rate) + part(trials - hits, trials * (1 - rate))


class Tally(NamedTuple):
    """All that a rule's score depends on. Any field may be an array."""

    counts: RuleCounts
    known: Any  # the rows with a value in the concluded column
    known_antecedent: Any  # those of them that satisfy the antecedent
    premises: Any
    cost: Any
    column: Any  # the one concluded


class Assessment(NamedTuple):
    closeness: Any  # 1 if the rule meets the floors; else under a half, and less the further it falls short
    strength: Any  # in nats, as if rows were independent; 0 unless the two sides attract
    merit: Any  # the geometric mean of the objectives, less for each further premise
    score: Any  # merit times the share of the evidence left once the rule's cost is paid; below 0, the share still owed


# Not an Equinox module, whose method calls cost more than the host spends on a small table's score.
@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Goal:
    """What the default profile looks for."""

    objectives: tuple[str, ...] = field(metadata={"static": True})
    rows: Any
    least_rows: Any
    class_support: Any  # the share of a category that will do instead, or 0 for none
    least_confidence: Any  # negative if the caller set none
    is_state: Any  # by column
    inflation: Any  # by column: about how many neighbouring rows are worth one independent row

    def measures(self, tally: Tally, xp: ModuleType) -> RuleMeasures:
        return rule_measures(tally.counts, self.rows, 1, tally.premises + 1, xp)

    def assess(self, tally: Tally, xp: ModuleType) -> Assessment:
        counts, inside = tally.counts, tally.known_antecedent
        rate = counts.consequent / xp.maximum(tally.known, 1)
        attract = counts.both > inside * rate
        within = surprise(counts.both, inside, rate, xp) * attract
        strength = within + surprise(counts.consequent - counts.both, tally.known - inside, rate, xp) * attract
        merit = within / self.rows
        if self.objectives != ("information",):
            measures = self.measures(tally, xp)._replace(information=merit)
            merit = math.prod(xp.maximum(getattr(measures, name), 0) for name in self.objectives)
            merit = merit ** (1 / len(self.objectives))
        merit, closeness = merit * _BREVITY ** (tally.premises - 1), self._closeness(tally, xp)
        evidence = closeness * strength / self.inflation[tally.column]
        paid = evidence / tally.cost
        score = xp.where(paid > 1, closeness * merit * (1 - 1 / xp.maximum(paid, 1)), paid - 1)
        return Assessment(closeness, strength, merit, score)

    def _closeness(self, tally: Tally, xp: ModuleType) -> Any:
        both, is_state = tally.counts.both, self.is_state[tally.column]
        confidence, base = both / xp.maximum(tally.counts.antecedent, 1), tally.counts.consequent / self.rows
        usual = xp.where(is_state, xp.minimum(_CONFIDENCE, _STATE_LIFT * base), _CONFIDENCE)
        floor = xp.where(self.least_confidence < 0, usual, self.least_confidence)
        lifted = base * xp.where(is_state, _LEAST_STATE_LIFT, _LEAST_INTERVAL_LIFT)
        certain = base + _LEAST_CERTAINTY * (1 - base)
        is_class = is_state & (self.class_support > 0)
        certain = xp.where(is_class, xp.minimum(certain, _RARE_LIFT * base), certain)
        floor = xp.maximum(floor, xp.maximum(certain, lifted))
        of_class = xp.maximum(self.class_support * tally.counts.consequent, 2)
        least_rows = xp.where(is_class, xp.minimum(of_class, self.least_rows), self.least_rows)
        misses = xp.minimum(xp.maximum(1.01 - floor, 0.01) / (1.01 - confidence), 1)
        near = xp.minimum(both / least_rows, 1) * xp.minimum(confidence / floor, 1) * misses**2
        return xp.where((both >= least_rows) & (confidence >= floor), 1, near / 2)
