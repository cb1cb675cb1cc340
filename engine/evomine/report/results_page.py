"""A page for one or more results: the findings, then the plots and tables, then what it takes to repeat them."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from evomine.base.saving import checksum
from evomine.display.result import Result
from evomine.report.page import write_page


class Section(NamedTuple):
    heading: str
    result: Result | None
    why_not: str = ""

    def findings(self) -> list[str]:
        return [self.why_not] if self.result is None else self.result.findings()


def write_results_page(
    out: Path, sections: Sequence[Section], inputs: Iterable[Path], notices: Iterable[str], command: str = ""
) -> None:
    files = list(inputs)
    write_page(
        out,
        "results.html",
        title=" and ".join("Standard input" if str(file) == "-" else file.name for file in files) or "Findings",
        sections=sections,
        inputs=[_described(file) for file in files if file.is_file()],
        notices=list(dict.fromkeys(notices)),
        command=command,
    )


def _described(path: Path) -> dict[str, str]:
    """By name alone: a page gets passed on, and the folders of its author's machine are no one else's business."""
    return {"file": path.name, "bytes": f"{path.stat().st_size:,}", "SHA-256": checksum(path)}
