"""Under a rule, the subgroup in which it mostly fails."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from evomine.rules.attributes import Attribute, Levels
from evomine.rules.evidence import NEEDED, Judge, Verdict
from evomine.rules.measures import surprise
from evomine.rules.terms import Coded, Draft, Rows, Term

_MOST_CATEGORIES = 10  # in a conclusion
_FEWEST_ROWS = 5
_TOLD_SHARE = 0.5  # of an exception's rows. If one rule already concludes the same of more, it is no news.


def exception_of(rule: Draft, told: Sequence[Draft], judge: Judge, rules: int) -> tuple[Draft, Verdict] | None:
    """The rule with one more premise and the opposite conclusion, if there is one that beats chance.

    Args:
        rule: One of the list.
        told: All that the list says so far.
        judge: Of the rows that count as evidence.
        rules: How many are searched for exceptions, which each pays for.
    """
    table = judge.table
    column = rule.conclusion.column
    opposite = _opposite(table.attributes[column], rule.conclusion.levels)
    if opposite is None:
        return None
    conclusion = Term(column, opposite)
    inside = table.holds(*rule.premises) & table.known(rule)
    fails = table.holds(conclusion)
    if 2 * np.count_nonzero(inside & fails) >= np.count_nonzero(inside):
        return None
    # It must reverse the rule, and not merely undo it.
    least_rate = max(0.5, fails[table.known(rule)].mean())
    others = [other for other in np.flatnonzero(table.allowed[column]).tolist() if other not in rule.columns]
    splits = [split for other in others for split in _best_split(table, other, inside, fails, least_rate)]
    for _, premise in sorted(splits, key=lambda split: -split[0]):
        draft = Draft((*rule.premises, premise), conclusion)
        nats = judge.margin(draft, premise) + NEEDED - math.log(rules)
        if nats < NEEDED:
            break
        if not any(_tells(table, other, draft) for other in told):
            return draft, Verdict(nats, "exception", 1.0, None)
    return None


def _opposite(attribute: Attribute, levels: Levels) -> Levels | None:
    """None if it could not be written as one condition."""
    if attribute.ordered:
        if levels[0] == 0:
            return range(levels[-1] + 1, attribute.size)
        return range(levels[0]) if levels[-1] == attribute.size - 1 else None
    return tuple(sorted({*range(attribute.size)} - {*levels})) if attribute.size <= _MOST_CATEGORIES else None


def _best_split(
    table: Coded, column: int, inside: Rows, fails: Rows, least_rate: float
) -> Iterator[tuple[float, Term]]:
    """The category or open interval that gathers the failures best, with its evidence beyond its cost, if any does."""
    attribute = table.attributes[column]
    counts = np.array([attribute.histogram(inside), attribute.histogram(inside & fails)])
    choices: list[Levels]
    if attribute.ordered:
        below = counts.cumsum(axis=1)
        rows, hits = np.hstack([below[:, :-1], below[:, -1:] - below[:, :-1]])
        cuts = range(1, attribute.size)
        choices = [*(range(cut) for cut in cuts), *(range(cut, attribute.size) for cut in cuts)]
    else:
        rows, hits = counts
        choices = [(level,) for level in range(len(attribute.categories or []))]
    total, failures = counts.sum(axis=1)
    rate = failures / max(total, 1)
    evidence = surprise(hits, rows, rate, np) + surprise(failures - hits, total - rows, rate, np)
    fitting = np.flatnonzero(((hits > least_rate * rows) & (hits >= _FEWEST_ROWS))[: len(choices)])
    gains = [evidence[choice] - attribute.cost(choices[choice]) for choice in fitting]
    if gains:
        yield max(gains), Term(column, choices[fitting[np.argmax(gains)]])


def _tells(table: Coded, other: Draft, exception: Draft) -> bool:
    if other.conclusion.column != exception.conclusion.column:
        return False
    rows = table.holds(*exception.terms)
    return bool(table.holds(*other.terms)[rows].mean() > _TOLD_SHARE)
