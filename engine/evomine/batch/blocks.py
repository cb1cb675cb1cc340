"""Cuts a plan into tasks. The cuts depend on the plan alone, so a resumed batch solves the blocks of a whole one."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Bool, Int

from evomine.base.blocks import Engine, Members
from evomine.base.buckets import buckets
from evomine.base.errors import collecting_notices, notify
from evomine.base.machine import core_count
from evomine.batch.jobs.reading import roles_of
from evomine.batch.long_tables import Slab
from evomine.batch.methods import METHODS
from evomine.batch.plan import Plan, code_digest
from evomine.batch.tasks import Item, Roles, Task

# A file takes some milliseconds to read, however small it is.
MOST_FILES = 64
# Unless it is tiny, a series is as much work as one of this many samples, since it has as many sentences.
_LEAST_WORK = 256
_TINY = 8
_BLOCKS_A_CORE = 4  # at least, for a method whose jobs gain nothing from company


@dataclass(frozen=True, eq=False)
class Blocks:
    plan: Plan
    wanted: Bool[np.ndarray, " places"]
    folder: Path
    engine: Engine  # whose blocks the tasks should fill
    device: str
    more: dict[str, Any]  # settings that are no part of a key

    def tasks(self) -> Iterator[Task]:
        sources = self.plan.sources
        for is_table, numbers in groupby(range(len(sources)), lambda number: sources[number].table is not None):
            if is_table:
                yield from (task for number in numbers for task in self._of_table(number))
            else:
                yield from self._of_items(np.array(list(numbers)))

    def _of_items(self, numbers: Members) -> Iterator[Task]:
        sources = [self.plan.sources[number] for number in numbers]
        on_disk = any(isinstance(source.inputs[0], Path) for source in sources)
        sizes = np.array([source.samples for source in sources])
        for first, end in self._spans(sizes, MOST_FILES if on_disk else None):
            items = [Item(source.inputs, source.digest) for source in sources[first:end]]
            jobs = self.plan.first_jobs[numbers[first:end]]
            for points in self.plan.seed_groups:
                yield from self._tasks(items, None, jobs, points, MOST_FILES if on_disk else None)

    def _of_table(self, number: int) -> Iterator[Task]:
        plan = self.plan
        source = plan.sources[number]
        table = source.table
        assert table is not None
        jobs = np.arange(*plan.first_jobs[number : number + 2])
        is_wanted = self.wanted.reshape(-1, len(plan.points))[jobs].sum(axis=1) > 0
        spans = [span for span in self._spans(table.sizes) if is_wanted[slice(*span)].any()]
        roles = [Roles()] * len(plan.seed_groups)
        if METHODS[plan.method].in_blocks:
            options = map(METHODS[plan.method].block_jobs.reading_options, plan.distinct_points)
            with collecting_notices() as notices:
                roles = [roles_of(table.measured, own) for own in options]
            for notice in dict.fromkeys(notices):
                notify(f"{source.file}: {notice}")
        for span, slab in zip(spans, table.slabs(spans, self.folder), strict=True):
            for points, own in zip(plan.seed_groups, roles, strict=True):
                yield from self._tasks(slab, own, jobs[slice(*span)], points)

    def _spans(self, sizes: Int[np.ndarray, " inputs"], most: int | None = None) -> list[tuple[int, int]]:
        """Runs of inputs that fill a block, once each is there for every seed."""
        seeds = len(self.plan.seed_groups[0])
        shares = np.full(len(sizes), 1 / self._height(most))
        if self.engine.height is None:
            padded = np.where(sizes < _TINY, _TINY, buckets(sizes, smallest=_LEAST_WORK))
            shares = np.maximum(shares, padded / self._samples)
        # In whole numbers, so that shares which add up to one exactly do so here too.
        parts = np.ceil(np.minimum(shares * seeds, 1) * 2**30 - 1e-3).astype(np.int64)
        blocks = (parts.cumsum() - parts) >> 30
        return list(pairwise([0, *(np.flatnonzero(np.diff(blocks)) + 1).tolist(), len(sizes)]))

    @property
    def _samples(self) -> int:
        method = METHODS[self.plan.method]
        if method.in_blocks and (self.engine.compiled or not method.block_samples):
            return self.engine.samples
        return max(method.block_samples, 1)

    def _height(self, most: int | None) -> int:
        """The most jobs in a task."""
        if self.plan.method == "dtw":  # each writes a file of its own
            return 1
        if self.engine.height is not None:
            return self.engine.height
        if METHODS[self.plan.method].in_blocks:
            return most or self.engine.height_for(1)
        return max(min(len(self.plan) // (_BLOCKS_A_CORE * core_count()), self._samples // 8), 1)

    def _tasks(
        self, inputs: Slab | list[Item], roles: Roles | None, jobs: Members, points: list[int], most: int | None = None
    ) -> Iterator[Task]:
        plan = self.plan
        places = (jobs[:, None] * len(plan.points) + np.array(points)).ravel()
        seeds = np.tile([plan.points[point].get("seed", 0) for point in points], len(jobs))
        input_of = np.arange(len(jobs)).repeat(len(points))
        height = self.engine.height or (most if self.engine.compiled else None)
        settings = plan.points[points[0]] | self.more
        whole = Task(plan.method, settings, inputs, roles, places, input_of, seeds, self.device, height, code_digest())
        step = self._height(most) if len(jobs) == 1 else len(places)
        for first in range(0, len(places), step):
            kept = first + np.flatnonzero(self.wanted[places[first : first + step]])
            if not len(kept):
                continue
            task = whole if len(kept) == len(places) else whole.only(kept)
            if plan.method == "dtw":
                task = task._replace(settings=settings | {"out": matrix_file(plan, int(task.places[0]), self.folder)})
            yield task


def matrix_file(plan: Plan, place: int, folder: Path) -> Path:
    return folder / "matrices" / f"{plan.key(*divmod(place, len(plan.points)))}.npy"
