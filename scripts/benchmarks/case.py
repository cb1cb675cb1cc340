import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple


class Case(NamedTuple):
    ours: Callable[[], Any]
    peers: Callable[[], dict[str, Callable[[], Any]]]  # called late, so that no peer is loaded while ours runs first
    agree: Callable[[Any, Any], bool]
    unit: str
    work: float
    peer_work: float  # a peer may get the first part of a job, where its time is proportional


class Skipped(Exception):
    pass


def real_data(name: str) -> Path:
    if not os.environ.get("EVOMINE_DATA"):
        raise Skipped("EVOMINE_DATA is not set")
    return Path(os.environ["EVOMINE_DATA"]) / name
