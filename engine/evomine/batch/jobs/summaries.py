"""The `BlockJobs` of summaries."""

from typing import Any

import pyarrow as pa

from evomine.batch.jobs.in_blocks import Remark, Work
from evomine.batch.tasks import Outcome
from evomine.data.blocks.many_series import REMARKS
from evomine.data.options import SeriesOptions, among, listed
from evomine.summaries import describe
from evomine.summaries.prepare.subjects import Subjects
from evomine.summaries.settings import Settings
from evomine.summaries.summarize import UNNAMED_NOTICE, checked_settings, checked_vocabularies
from evomine.summaries.tabulate.findings import findings_of
from evomine.summaries.tabulate.sentences import TABLE_COLUMNS
from evomine.trends.table import for_max_error


def reading_options(settings: dict[str, Any]) -> SeriesOptions:
    return for_max_error(SeriesOptions(**among(settings, SeriesOptions)), settings.get("max_error"))


def core_seconds(settings: dict[str, Any], jobs: int, samples: int) -> float:
    return describe.core_seconds(_checked(settings), jobs, samples)


def outcome_of(work: Work) -> Outcome:
    given = work.task.settings
    settings = _checked(given)
    transform = reading_options(given).transform
    words = checked_vocabularies(given.get("vocabulary"))
    subjects = Subjects.of(work.series, settings, words, transform, work.seeds, work.jobs)
    description = describe.describe(subjects, work.engine, transform)
    sentences = description.rows
    trends = description.trends
    segments = {name: pa.array(own) for name, own in trends.columns(description.subjects.series).items()}
    tables = {
        "results": work.table(sentences["series"].to_numpy(), {name: sentences[name] for name in TABLE_COLUMNS[1:]}),
        "segments": work.table(trends.series, segments),
    }
    findings = findings_of(description, 1, work.sizes[work.rows] > 1)[1].take(work.firsts)
    remarks: list[Remark] = [
        *zip(description.remarks, REMARKS, strict=True),
        (description.subjects.unnamed, lambda names, _: UNNAMED_NOTICE.format(listed(names))),
    ]
    return work.outcome(tables, findings, description.evaluations, remarks)


def _checked(settings: dict[str, Any]) -> Settings:
    names = checked_settings.__kwdefaults__ or ()
    return checked_settings(**{name: settings[name] for name in names if name in settings})
