from collections.abc import Callable
from typing import Any

import evomine as em
from benchmarks.case import Case, real_data


def footprint_case() -> Case:
    base = em.CaseBase(real_data("rivers/saugeenday_dataset.tsf"))

    def agree(quick: Any, exact: Any) -> bool:
        return bool(quick["end"].equals(exact["end"]))

    return Case(base.retrieve, lambda: {"a full scan": lambda: base.retrieve(exhaustive=True)}, agree, "queries", 1, 1)


CASES: dict[str, tuple[float, Callable[[], Case]]] = {
    "case base, footprint index": (1, footprint_case),
}
