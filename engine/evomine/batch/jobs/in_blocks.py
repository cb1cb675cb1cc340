"""The jobs of a method that runs on the block engine. What is the method's own is in its `BlockJobs`."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from jaxtyping import Int, Shaped

from evomine.base.blocks import Engine, Members, engine_for, groups_of, ranges
from evomine.base.errors import BadJobs, InputError
from evomine.batch.jobs.reading import Part, Read, pair_numbers
from evomine.batch.methods import METHODS
from evomine.batch.tasks import Outcome, Task, job_table, reason
from evomine.data.blocks.many_series import ManySeries, remark_on

# A count for each series, and the notice for those of a job's series whose count is not 0, with their total.
Remark = tuple[np.ndarray, str | Callable[[tuple[str, ...], int], str]]


@dataclass(frozen=True, eq=False)
class Work:
    """Some of a task's jobs, as series of one kind on a plain scale. A job's series are side by side."""

    task: Task
    read: Read
    series: ManySeries  # those of one id of one job have the same `groups`
    jobs: Int[np.ndarray, " series"]  # each one's, by its number in the task; they rise
    engine: Engine

    def take(self, kept: Members) -> "Work":
        return replace(self, series=self.series.take(kept), jobs=self.jobs[kept])

    @property
    def seeds(self) -> Int[np.ndarray, " series"]:
        return self.task.seeds[self.jobs].astype(np.uint32)

    @cached_property
    def firsts(self) -> Int[np.ndarray, " jobs"]:
        """Each job's first series."""
        return np.flatnonzero(np.diff(self.jobs, prepend=-1))

    @cached_property
    def sizes(self) -> Int[np.ndarray, " jobs"]:
        """How many series each job has."""
        return np.diff(self.firsts, append=len(self.jobs))

    @cached_property
    def rows(self) -> Int[np.ndarray, " series"]:
        """Each series' job, as a row of the outcome."""
        return np.arange(len(self.firsts), dtype=np.int32).repeat(self.sizes)

    def table(self, owners: Members, columns: dict[str, Any], *, named: bool = True) -> pa.Table:
        """A table of the outcome, from rows that belong to the series `owners`, which rise.

        Args:
            owners: Each row's series.
            columns: The method's own.
            named: Whether the first of them is `series`, with that series' name.
        """
        names = {"series": pa.array(self.series.names, pa.string()).take(owners)} if named else {}
        return pa.table({"": self.rows[owners]} | names | columns)

    def outcome(
        self,
        tables: dict[str, pa.Table],
        findings: Shaped[Any, " jobs"],
        evaluations: Int[np.ndarray, " series"],
        remarks: Iterable[Remark],
    ) -> Outcome:
        """What is stored for these jobs.

        Args:
            tables: Each from `table`.
            findings: Each job's first finding.
            evaluations: The work that each series took.
            remarks: The notices, after those of reading. Text is a remark as `remark_on` takes it.
        """
        records = job_table(
            len(self.firsts),
            finding=findings,
            notices=self._notices(remarks),
            evaluations=np.add.reduceat(evaluations, self.firsts),
            device=self.engine.device,
        )
        return Outcome(self.task.places[self.jobs[self.firsts]], records, tables)

    def _notices(self, remarks: Iterable[Remark]) -> list[str]:
        """Each job's. Most have none, and cost nothing."""
        inputs = self.task.input_of[self.jobs[self.firsts]]
        noticed = [number for number, own in self.read.notices.items() if own]
        notices = [""] * len(inputs)
        for job in np.flatnonzero(np.isin(inputs, noticed)):
            notices[job] = "".join(f"\n{notice}" for notice in self.read.notices[inputs[job]])
        for counts, remark in remarks:
            totals = np.add.reduceat(counts, self.firsts, dtype=int)
            for job in np.flatnonzero(totals):
                own = slice(self.firsts[job], self.firsts[job] + self.sizes[job])
                names = (*self.series.names[own][counts[own] > 0],)
                total = totals[job]
                notices[job] += "\n" + (remark(names, total) if callable(remark) else remark_on(names, remark, total))
        return [text[1:] for text in notices]


def run_in_blocks(task: Task, read: Read) -> list[Outcome]:
    """The outcomes of all the task's jobs, which share its seconds equally."""
    started = time.perf_counter()
    unread = np.flatnonzero(np.isin(task.input_of, list(read.errors))).tolist()
    errors = {job: read.errors[task.input_of[job]] for job in unread}
    outcomes: list[Outcome] = []
    try:
        with engine_for(task.device, height=task.height) as engine:
            engine = engine._replace(cores=1)  # the other cores have tasks of their own
            for part in read.alike():
                outcomes += _outcomes(Work(task, read, *_for_each_job(task, part), engine), errors)
    except InputError as error:  # a cluster's worker may lack the device
        errors = dict.fromkeys(range(len(task.places)), str(error))
    if errors:
        failed = np.array(sorted(errors))
        notices = ["\n".join(read.notices.get(number, ())) for number in task.input_of[failed].tolist()]
        outcomes.append(Outcome.of_failures(task.places[failed], [errors[job] for job in failed], notices=notices))
    share = (read.seconds + time.perf_counter() - started) / len(task.places)
    column = outcomes[0].jobs.schema.get_field_index("seconds")
    return [
        outcome._replace(jobs=outcome.jobs.set_column(column, "seconds", [np.full(len(outcome.jobs), share)]))
        for outcome in outcomes
    ]


def _for_each_job(task: Task, part: Part) -> tuple[ManySeries, Int[np.ndarray, " series"]]:
    """An input's series, once for each job that it serves. They are in the order of their jobs."""
    firsts = task.input_of.searchsorted(part.inputs)
    counts = task.input_of.searchsorted(part.inputs, "right") - firsts
    jobs = ranges(firsts, counts)
    order = jobs.argsort(kind="stable")
    series = part.series.take(np.arange(len(counts)).repeat(counts)[order])
    return replace(series, groups=pair_numbers(jobs[order], series.groups)), jobs[order]


def _outcomes(work: Work, errors: dict[int, str]) -> Iterator[Outcome]:
    """Jobs that are refused are added to `errors`, and the rest go on without them."""
    jobs = work.jobs
    try:
        outcome = METHODS[work.task.method].block_jobs.outcome_of(work)
    except BadJobs as error:
        job_of_group = dict(zip(work.series.groups.tolist(), jobs.tolist(), strict=True))
        errors |= {job_of_group[group]: why for group, why in error.reasons.items()}
        parts = [np.flatnonzero(~np.isin(jobs, list(errors)))]
    except Exception as error:
        # What names no job is the settings' fault, unless it is unforeseen. Then halving finds the job.
        distinct = np.unique(jobs)
        if isinstance(error, InputError) or len(distinct) == 1:
            errors |= dict.fromkeys(distinct.tolist(), reason(error))
            return
        parts = groups_of(jobs < distinct[len(distinct) // 2])
    else:
        yield outcome
        return
    for part in filter(len, parts):
        yield from _outcomes(work.take(part), errors)
