"""A batch's jobs: each source at each point of the grid, under a key that changes with whatever decides its result."""

import difflib
import hashlib
import json
import math
import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Int

import evomine
import evomine_kernels
from evomine.base.errors import InputError, check_choice, check_profile, check_seed
from evomine.batch.methods import METHODS
from evomine.batch.sources import Source, digest_of, find_sources
from evomine.data.options import Reading, SeriesOptions, among, as_list, listed

MAX_JOBS = 10_000_000
# The command line's names for repeated options, and the other name of the seed.
_ALIASES = {"column": "columns", "target": "targets", "objective": "objectives", "lag": "lags", "random_state": "seed"}
_ALIASES |= {"from": "start", "to": "end", "cases": "k"}
_FILE_SETTINGS = ("vocabulary",)


@dataclass(frozen=True)
class Plan:
    method: str
    sources: list[Source]
    settings: dict[str, Any]
    grid: dict[str, list[Any]]

    @staticmethod
    def of(method: str, inputs: Any, settings: dict[str, Any], grid: Any, out: Path) -> "Plan":
        check_choice("method", method, METHODS)
        if not isinstance(grid, Mapping | None):
            raise InputError(f"grid must map each setting's name to its values; got {grid!r}")
        grid = {str(name): as_list(values) for name, values in (grid or {}).items()}
        settings = {setting_named(method, name): value for name, value in settings.items() if value is not None}
        for name, values in grid.items():
            if not values:
                raise InputError(f"the grid has no values for {name!r}")
            if setting_named(method, name) in ("id", "time", "layout", *(field.name for field in fields(Reading))):
                raise InputError(f"{name!r} says how to read the inputs, so it cannot vary in a grid")
        _check_size(math.prod(map(len, grid.values())))
        plan = Plan(method, [], settings, grid)
        for name in METHODS[method].required_settings():
            if name not in plan.points[0]:
                raise InputError(f"{method} needs the setting {name!r}, or values of it in the grid")
        for point in plan.points:
            _check_shared(point)
        plan = replace(plan, sources=find_sources(method, inputs, settings, out))
        _check_size(len(plan))
        return plan

    def __len__(self) -> int:
        return int(self.first_jobs[-1]) * len(self.points)

    @cached_property
    def first_jobs(self) -> Int[np.ndarray, " sources+1"]:
        """How many jobs come before each source's, at one point of the grid.

        A job's place in the plan counts through the sources, their ids, and last the grid's points.
        """
        return np.cumsum([0, *(source.jobs for source in self.sources)])

    @cached_property
    def points(self) -> list[dict[str, Any]]:
        """All the settings at each point of the grid."""
        names = [setting_named(self.method, name) for name in self.grid]
        points = [self.settings | dict(zip(names, values, strict=True)) for values in product(*self.grid.values())]
        return [{name: _located(name, value) for name, value in point.items()} for point in points]

    @cached_property
    def _fingerprints(self) -> list[str]:
        defaults = {"seed": 0, "profile": "default"}
        return [
            json.dumps(defaults | p, sort_keys=True, default=lambda value: digest_of((value,))) for p in self.points
        ]

    def key(self, source: int, point: int) -> str:
        """Of a source's jobs at one point of the grid. Within a long table, each also has its id's number."""
        own = self.sources[source]
        names = [data.name for data in own.inputs if isinstance(data, Path)]  # they say how a file is read
        identity = json.dumps([code_digest(), library_versions(), self.method, names, own.digest, own.table is None])
        return hashlib.sha256((identity + self._fingerprints[point]).encode()).hexdigest()[:32]

    @cached_property
    def seed_groups(self) -> list[list[int]]:
        """The points that differ in nothing but the seed, which can share a block."""
        groups = defaultdict(list)
        for number, fingerprint in enumerate(self._fingerprints):
            groups[repr(json.loads(fingerprint) | {"seed": 0})].append(number)
        return list(groups.values())

    @property
    def distinct_points(self) -> list[dict[str, Any]]:
        """The settings of each of `seed_groups`."""
        return [self.points[points[0]] for points in self.seed_groups]


@cache
def code_digest() -> str:
    """Of all of evomine's source, so that no change to it, released or not, is answered from earlier work."""
    digest = hashlib.sha256()
    for package in (Path(module.__file__ or "").parent for module in (evomine, evomine_kernels)):
        for path in sorted(package.rglob("*.py")):
            digest.update(path.relative_to(package).as_posix().encode() + b"\0" + path.read_bytes())
    return digest.hexdigest()


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in ("jax", "numpy", "pandas", "pyarrow", "scipy")}


def setting_named(method: str, name: str) -> str:
    known, spelled = METHODS[method].setting_names(), name.replace("-", "_")
    if (spelled := _ALIASES.get(spelled, spelled)) not in known:
        near = difflib.get_close_matches(spelled, known, 1)
        hint = f"did you mean {near[0]!r}?" if near else f"it has {listed(sorted(known), 40)}"
        raise InputError(f"{method} has no setting {name!r}; {hint}")
    return spelled


def _located(name: str, value: Any) -> Any:
    """As a Path, a file that a setting names enters a job's key by its contents."""
    return Path(value).absolute() if name in _FILE_SETTINGS and isinstance(value, str | os.PathLike) else value


def _check_shared(settings: dict[str, Any]) -> None:
    check_seed(settings.get("seed", 0))
    check_profile(settings.get("profile", "default"))
    SeriesOptions(**among(settings, SeriesOptions))


def _check_size(jobs: int) -> None:
    if jobs > MAX_JOBS:
        raise InputError(f"the batch has {jobs:,} jobs, and the limit is {MAX_JOBS:,}; split it among several folders")
