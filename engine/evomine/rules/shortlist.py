"""From many candidates to a few rules: the best first, each confirmed, and each saying something new."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evomine.rules.evidence import Judge, Verdict
from evomine.rules.measures import Goal
from evomine.rules.novelty import Knowledge
from evomine.rules.refine import meets_floors, refined, tally_of
from evomine.rules.terms import Draft

_TRIES = 3  # after so many candidates on the same columns have failed, the rest are not refined
# Most rules can be turned round. Tables tend to end with the outcome, so that way is preferred.
_LAST_COLUMN = 1.5


class _Entry(NamedTuple):
    queued_at: float  # the negated appeal when it was last looked at
    number: int
    draft: Draft
    worth: float
    verdict: Verdict | None  # once it has been refined and confirmed


@dataclass(frozen=True, eq=False)
class Shortlist:
    judge: Judge
    goal: Goal
    knowledge: Knowledge
    polish: Callable[[Draft], Draft | None]  # refines on all rows, where the rest is done on a sample

    def choose(self, candidates: Sequence[Draft]) -> Iterator[tuple[Draft, Verdict]]:
        """A candidate's appeal falls as rules are kept, so only the leader's need be brought up to date."""
        entries = (self._entry(number, draft, None) for number, draft in enumerate(candidates))
        queue = sorted(entry for entry in entries if entry.worth)
        failures: Counter[frozenset[int]] = Counter()
        seen = set()
        while queue:
            entry = heapq.heappop(queue)
            if not (appeal := self._appeal(entry)):
                continue
            if queue and appeal < -queue[0].queued_at:
                heapq.heappush(queue, entry._replace(queued_at=-appeal))
            elif entry.verdict is not None:
                if (final := self._finished(entry)) is not None and final.verdict is not None:
                    self.knowledge.learn(final.draft, final.worth, final.verdict.by_leanings)
                    yield final.draft, final.verdict
            elif (settled := self._settled(entry.draft, failures)) is not None and settled[0] not in seen:
                seen.add(settled[0])
                heapq.heappush(queue, self._entry(entry.number, *settled))

    def _entry(self, number: int, draft: Draft, verdict: Verdict | None) -> _Entry:
        """A rule that refinement could hardly bring to significance is worth 0."""
        table, goal = self.judge.table, self.goal
        tally = tally_of(table, draft)
        (closeness, strength, merit, _), worth = goal.assess(tally, np), 0.0
        if strength >= 0.5 * tally.cost:
            left = max(1 - tally.cost * goal.inflation[tally.column] / max(strength, 1), 0.05)
            preference = _LAST_COLUMN if tally.column == len(table.attributes) - 1 else 1
            worth = float(merit * closeness * left * preference)
        return _Entry(-worth, number, draft, worth, verdict)

    def _appeal(self, entry: _Entry) -> float:
        inflation, by_leanings = (entry.verdict.inflation, entry.verdict.by_leanings) if entry.verdict else (1.0, False)
        inflation = min(inflation, self.goal.inflation[entry.draft.conclusion.column])
        return entry.worth * self.knowledge.freshness(entry.draft, entry.worth, inflation, by_leanings)

    def _settled(self, draft: Draft, failures: Counter[frozenset[int]]) -> tuple[Draft, Verdict] | None:
        """The rule refined, and without the premises that add nothing, if it is then confirmed."""
        while draft.premises and failures[draft.columns] < _TRIES:
            tried, draft = draft.columns, refined(self.judge.table, self.goal, draft)
            verdict = self.judge.verdict(draft)
            if verdict.confirmed and meets_floors(self.judge.table, self.goal, draft):
                return draft, verdict
            failures.update({tried, draft.columns})
            if verdict.idle is None:
                break
            draft = draft.without(verdict.idle)
        return None

    def _finished(self, entry: _Entry) -> _Entry | None:
        polished = self.polish(entry.draft)
        if polished == entry.draft:
            return entry
        if polished is None or not (verdict := self.judge.verdict(polished)).confirmed:
            return None
        entry = entry._replace(draft=polished, verdict=verdict)
        return entry if self._appeal(entry) else None
