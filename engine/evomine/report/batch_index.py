"""The page that opens a batch's folder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from pyarrow import dataset

from evomine.report.page import write_page

_LISTED = 500


def write_batch_index(folder: Path, manifest: Mapping[str, Any]) -> None:
    jobs = dataset.dataset(folder / "jobs")
    labels = jobs.schema.names[: jobs.schema.names.index("status")]

    def listed(status: str, *columns: str) -> pd.DataFrame:
        table = jobs.head(_LISTED, columns=[*labels, *columns], filter=dataset.field("status") == status).to_pandas()
        return table.loc[:, (table != "").any()].replace("\n", ". ", regex=True)

    done, failed = listed("done", "finding", "notices"), listed("failed", "error")
    write_page(folder / "index.html", "batch.html", manifest=manifest, done=done, failed=failed, listed=_LISTED)
