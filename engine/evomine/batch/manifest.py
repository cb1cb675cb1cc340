"""Brings what a person sees in a batch's folder up to date: its tables, manifest and index page."""

import json
from pathlib import Path
from platform import python_version
from typing import Any

import pyarrow.compute as pc
from pyarrow import parquet

from evomine.base.saving import atomic_path
from evomine.base.version import __version__
from evomine.batch.methods import METHODS
from evomine.batch.plan import Plan, code_digest, library_versions
from evomine.batch.store import FORMAT, Store
from evomine.batch.tables import write_jobs, write_results
from evomine.display.result import plain
from evomine.report.batch_index import write_batch_index

_LISTED_FAILURES = 1000


def publish(plan: Plan, store: Store, folder: Path) -> dict[str, Any]:
    """The manifest goes last, so that one that says "complete" vouches for the tables."""
    (path := folder / "manifest.json").unlink(missing_ok=True)
    for name in ("results", *METHODS[plan.method].more_tables):
        write_results(plan, store, folder, name)
    write_jobs(plan, store, folder)
    manifest = _manifest(plan, folder)
    write_batch_index(folder, manifest)
    with atomic_path(path) as temporary:
        temporary.write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")
    return manifest


def _manifest(plan: Plan, folder: Path) -> dict[str, Any]:
    """From the table of jobs."""
    file = parquet.ParquetFile(folder / "jobs/all.parquet")
    names = file.schema_arrow.names
    labels = names[: names.index("status")]
    counts = dict.fromkeys(["done", "failed", "waiting"], 0)
    devices = set()
    evaluations = 0
    failures: list[dict[str, Any]] = []
    with file:
        for jobs in file.iter_batches(columns=[*labels, "status", "error", "evaluations", "device"]):
            for tally in jobs["status"].value_counts().to_pylist():
                counts[tally["values"]] += tally["counts"]
            devices.update(jobs["device"].unique().drop_null().to_pylist())
            evaluations += pc.sum(jobs["evaluations"]).as_py() or 0
            failed = jobs.filter(jobs["error"].is_valid()).select([*labels, "error"])
            failures += [
                {"file": "", "id": None} | job for job in failed[: _LISTED_FAILURES - len(failures)].to_pylist()
            ]
    inputs = {source.file: source.digest.split() for source in plan.sources}
    versions = {"evomine": __version__, "source": code_digest()[:12], "python": python_version()} | library_versions()
    return plain(
        {
            "format": FORMAT,
            "method": plan.method,
            "complete": not counts["waiting"],
            "jobs": counts,
            "evaluations": evaluations,
            "settings": plan.settings,
            "grid": plan.grid,
            "versions": versions,
            "devices": sorted(devices),
            "failures": failures,
            "inputs": [{"file": file, "sha256": digests} for file, digests in inputs.items()],
        }
    )
