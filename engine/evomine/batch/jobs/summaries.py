"""A task's summaries, on the block engine."""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
from jaxtyping import Int

from evomine.base.blocks import Engine, engine_for, groups_of, ranges
from evomine.base.errors import BadJobs, InputError
from evomine.batch.jobs.reading import Part, Read, pair_numbers
from evomine.batch.tasks import Outcome, Task, job_table, reason
from evomine.data.blocks.many_series import REMARKS, ManySeries, remark_on
from evomine.data.options import SeriesOptions, among, listed
from evomine.summaries.describe import Description, describe
from evomine.summaries.prepare.subjects import Subjects
from evomine.summaries.settings import Settings
from evomine.summaries.summarize import UNNAMED_NOTICE, checked_settings, checked_vocabularies
from evomine.summaries.tabulate.findings import findings_of
from evomine.summaries.tabulate.sentences import TABLE_COLUMNS
from evomine.trends.table import for_max_error

Jobs = Int[np.ndarray, " series"]  # each series' job, by its number in the task


def settings_of(point: dict) -> Settings:
    return checked_settings(**{name: point[name] for name in checked_settings.__kwdefaults__ or () if name in point})


def summarize_task(task: Task, read: Read) -> list[Outcome]:
    started = time.perf_counter()
    unread = np.flatnonzero(np.isin(task.input_of, list(read.errors))).tolist()
    errors = {job: read.errors[task.input_of[job]] for job in unread}
    outcomes: list[Outcome] = []
    try:
        with engine_for(task.device, height=task.height) as engine:
            engine = engine._replace(cores=1)  # the other cores have tasks of their own
            for part in read.alike():
                outcomes += _summarize(task, read, *_for_each_job(task, part), engine, errors)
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


def _for_each_job(task: Task, part: Part) -> tuple[ManySeries, Jobs]:
    """An input's series, once for each job that it serves. They are in the order of their jobs."""
    firsts = task.input_of.searchsorted(part.inputs)
    counts = task.input_of.searchsorted(part.inputs, "right") - firsts
    jobs = ranges(firsts, counts)
    order = jobs.argsort(kind="stable")
    series = part.series.take(np.arange(len(counts)).repeat(counts)[order])
    return replace(series, groups=pair_numbers(jobs[order], series.groups)), jobs[order]


def _summarize(
    task: Task, read: Read, series: ManySeries, jobs: Jobs, engine: Engine, errors: dict[int, str]
) -> Iterator[Outcome]:
    """Jobs that are refused are added to `errors`, and the rest go on without them."""
    try:
        settings = settings_of(task.settings)
        options = for_max_error(SeriesOptions(**among(task.settings, SeriesOptions)), settings.max_error)
        words = checked_vocabularies(task.settings.get("vocabulary"))
        subjects = Subjects.of(series, settings, words, options.transform, task.seeds[jobs].astype(np.uint32), jobs)
        outcome = _outcome(task, read, describe(subjects, engine, options.transform), jobs, engine.device)
    except BadJobs as error:
        job_of_group = dict(zip(series.groups.tolist(), jobs.tolist(), strict=True))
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
        yield from _summarize(task, read, series.take(part), jobs[part], engine, errors)


def _outcome(task: Task, read: Read, description: Description, jobs: Jobs, device: str) -> Outcome:
    series = description.subjects.series
    distinct, firsts, rows, sizes = np.unique(jobs, return_index=True, return_inverse=True, return_counts=True)
    rows = rows.astype(np.int32)
    names = pa.array(series.names, pa.string())

    def of_series(owners: np.ndarray, columns: dict) -> pa.Table:
        return pa.table({"": rows[owners], "series": names.take(owners)} | columns)

    sentences = description.rows
    trends = description.trends
    tables = {
        "results": of_series(sentences["series"].to_numpy(), {name: sentences[name] for name in TABLE_COLUMNS[1:]}),
        "segments": of_series(trends.series, {name: pa.array(own) for name, own in trends.columns(series).items()}),
    }
    records = job_table(
        len(distinct),
        finding=findings_of(description, 1, sizes[rows] > 1)[1].take(firsts),
        notices=_notices(description, firsts, sizes, task.input_of[distinct], read),
        evaluations=np.add.reduceat(description.evaluations, firsts),
        device=device,
    )
    return Outcome(task.places[distinct], records, tables)


def _notices(
    description: Description, firsts: np.ndarray, sizes: np.ndarray, inputs: np.ndarray, read: Read
) -> list[str]:
    """Each job's. Most have none, and cost nothing."""
    names = description.subjects.series.names
    notices = [""] * len(firsts)
    for job in np.flatnonzero(np.isin(inputs, [number for number, own in read.notices.items() if own])):
        notices[job] = "".join(f"\n{notice}" for notice in read.notices[inputs[job]])
    for counts, remark in zip([*description.remarks, description.subjects.unnamed], [*REMARKS, None], strict=True):
        totals = np.add.reduceat(counts, firsts, dtype=int)
        for job in np.flatnonzero(totals):
            own = slice(firsts[job], firsts[job] + sizes[job])
            those = (*names[own][counts[own] > 0],)
            notices[job] += "\n" + (
                remark_on(those, remark, totals[job]) if remark else UNNAMED_NOTICE.format(listed(those))
            )
    return [text[1:] for text in notices]
