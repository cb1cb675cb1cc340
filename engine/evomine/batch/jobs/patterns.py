"""The `BlockJobs` of patterns."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from jaxtyping import Bool

from evomine.base.blocks import Members
from evomine.batch.jobs.in_blocks import Remark, Work
from evomine.batch.long_tables import Slab
from evomine.batch.tasks import Outcome
from evomine.data.blocks.many_series import REMARKS, Remarks
from evomine.data.options import SeriesOptions, among
from evomine.patterns import mining
from evomine.patterns.prepare.grid import Grid
from evomine.patterns.prepare.recordings import LACKING_NOTICE, Recordings, is_block_of_numbers
from evomine.patterns.settings import Settings, checked_settings
from evomine.patterns.tabulate import Tables


def reading_options(settings: dict[str, Any]) -> SeriesOptions:
    return SeriesOptions(**among(settings, SeriesOptions))


def core_seconds(settings: dict[str, Any], jobs: int, samples: int) -> float:
    return mining.core_seconds(_checked(settings), samples)


def outcome_of(work: Work) -> Outcome:
    settings = _checked(work.task.settings)
    options = reading_options(work.task.settings)
    series = work.series.transformed(options.transform)
    gaps, breaks = series.gaps_and_breaks()
    remarks: list[Remark] = [*zip(Remarks.of(series, gaps, breaks, options.transform), REMARKS, strict=True)]
    recordings = Recordings.of(series, work.firsts, options, _are_blocks_of_numbers(work))
    work = replace(work, series=recordings.series)

    findings = np.empty(len(work.firsts), object)
    evaluations = np.zeros(len(series), int)
    parts: dict[str, list[pa.Table]] = {"results": [], "occurrences": []}
    for chosen, members in recordings.blocks(work.engine):
        firsts = members[:, 0]
        mined = mining.mine(Grid.of(work.series, members), work.seeds[firsts], settings, work.engine)
        thresholds = mined.thresholds(settings)
        tables = Tables(mined.grid, mined.catalogue(thresholds, settings, work.engine))
        findings[chosen] = mined.headlines(tables, thresholds, settings)
        evaluations[firsts] = mined.evaluations
        for name, table in _listed(work, firsts, tables).items():
            parts[name].append(table)

    lacking = np.zeros(len(series), int)
    lacking[work.firsts] = recordings.lacking
    remarks.append((lacking, lambda _, count: LACKING_NOTICE.format(count)))
    joined = {name: pa.concat_tables(own) for name, own in parts.items()}
    in_order = {name: table.take(table[""].to_numpy().argsort(kind="stable")) for name, table in joined.items()}
    return work.outcome(in_order, findings, evaluations, remarks)


def _listed(work: Work, firsts: Members, tables: Tables) -> dict[str, pa.Table]:
    """A block's rows of each table, without the candidates."""
    kinds, occurrences = tables.catalogue
    shapes = [json.dumps(shape.tolist()) for shape in tables.representatives]
    texts = {"text": pa.array(tables.patterns["text"], pa.string()), "representative": pa.array(shapes, pa.string())}
    patterns = work.table(firsts[kinds.row], tables.patterns | texts, named=False)
    places = work.table(firsts[occurrences.spans.row], tables.occurrences, named=False)
    is_listed = kinds.is_listed
    return {"results": patterns.filter(is_listed), "occurrences": places.filter(is_listed[occurrences.pattern])}


def _are_blocks_of_numbers(work: Work) -> Bool[np.ndarray, " jobs"]:
    """Of the jobs that have several series. The columns of a long table are."""
    inputs = work.task.inputs
    is_block = np.ones(len(work.firsts), bool)
    if not isinstance(inputs, Slab):
        several = work.sizes > 1
        numbers = work.task.input_of[work.jobs[work.firsts[several]]]
        is_block[several] = [is_block_of_numbers(inputs[number].inputs[0]) for number in numbers]
    return is_block


def _checked(settings: dict[str, Any]) -> Settings:
    return checked_settings(**{name: settings[name] for name in Settings.__annotations__ if name in settings})
