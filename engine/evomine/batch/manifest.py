"""Brings what a person sees in a batch's folder up to date: its tables, manifest and index page."""

import json
from collections import Counter
from importlib.metadata import version
from itertools import cycle, product
from pathlib import Path
from platform import python_version
from typing import Any

from evomine.base.saving import atomic_path
from evomine.base.version import __version__
from evomine.batch.methods import METHODS
from evomine.batch.plan import Plan
from evomine.batch.store import FORMAT, Store
from evomine.batch.tables import status, write_jobs, write_results
from evomine.display.result import plain
from evomine.report.batch_index import write_batch_index

_LISTED_FAILURES = 1000


def publish(plan: Plan, store: Store, folder: Path) -> dict[str, Any]:
    """The manifest goes last, so that one that says "complete" vouches for the tables."""
    (path := folder / "manifest.json").unlink(missing_ok=True)
    for name in ("results", *METHODS[plan.method].more_tables):
        write_results(plan, store, folder, name)
    write_jobs(plan, store, folder)
    manifest = _manifest(plan, store)
    write_batch_index(folder, manifest)
    with atomic_path(path) as temporary:
        temporary.write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")
    return manifest


def _manifest(plan: Plan, store: Store) -> dict[str, Any]:
    counts, devices, evaluations = Counter(done=0, failed=0, waiting=0), set(), 0
    failures: list[dict[str, Any]] = []
    for job, values in zip(plan.jobs(), cycle(product(*plan.grid.values()))):
        counts[status(outcome := store.outcome(job.key))] += 1
        if outcome is not None:
            devices.add(outcome.device)
            evaluations += outcome.evaluations
            if outcome.error is not None and len(failures) < _LISTED_FAILURES:
                point = dict(zip(plan.grid, values, strict=True))
                failures.append({"file": job.source.file, "id": job.source.id, **point, "error": outcome.error})
    inputs = {source.file: source.digest.split() for source in plan.sources}
    versions = {"evomine": __version__, "python": python_version()} | {
        n: version(n) for n in ("jax", "numpy", "pandas")
    }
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
            "devices": sorted(devices - {None}),  # type: ignore[type-var]
            "failures": failures,
            "inputs": [{"file": file, "sha256": digests} for file, digests in inputs.items()],
        }
    )
