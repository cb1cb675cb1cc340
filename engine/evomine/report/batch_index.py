"""The page that opens a batch's folder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from pyarrow import compute, dataset

from evomine.report.page import write_page

_LISTED = 200


def write_batch_index(folder: Path, manifest: Mapping[str, Any]) -> None:
    jobs = dataset.dataset(folder / "jobs")
    labels = jobs.schema.names[: jobs.schema.names.index("status")]

    def listed(status: str, *columns: str) -> pd.DataFrame:
        table = jobs.head(_LISTED, columns=[*labels, *columns], filter=dataset.field("status") == status)
        said = {name: compute.replace_substring(table[name], "\n", ". ") for name in columns}
        frame = table.select(labels).to_pandas().assign(**{name: text.to_pandas() for name, text in said.items()})
        return frame.loc[:, (frame != "").any()]

    done, failed = listed("done", "finding", "notices"), listed("failed", "error")
    write_page(folder / "index.html", "batch.html", manifest=manifest, done=done, failed=failed, listed=_LISTED)
