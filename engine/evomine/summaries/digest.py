"""What a result keeps of each series. The scored sentences take a megabyte a series, so few series keep those."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from evomine.summaries.description import Description, Row
from evomine.summaries.legend import keys_in_use
from evomine.summaries.subject import Subject


@dataclass(frozen=True, eq=False)
class Digest:
    subject: Subject
    rows: list[Row]
    keys_in_use: list[str]  # of the vocabulary
    space: int
    evaluations: int
    histories: list[pd.DataFrame]
    _describe: Callable[[], Description]
    _kept: Description | None

    @staticmethod
    def of(describe: Callable[[], Description], *, keep: bool) -> "Digest":
        found = describe()
        histories = [
            part.history.assign(series=found.subject.series.name, kind=part.view.kind, scale=part.view.scale.name)
            for part in found.searched
            if part.history is not None
        ]
        space, evaluations = (
            sum(part.space for part in found.searched),
            sum(part.evaluations for part in found.searched),
        )
        rows, kept = found.table_rows(), found if keep else None
        return Digest(found.subject, rows, keys_in_use(found), space, evaluations, histories, describe, kept)

    def in_full(self) -> Description:
        """The search repeats exactly, so what was not kept can be found again."""
        return self._kept or self._describe()
