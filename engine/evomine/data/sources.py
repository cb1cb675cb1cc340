"""Opens any file: its content tells its format, and the format's reader gives a table or a set of series."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evomine.base.errors import InputError
from evomine.data.columns import typed
from evomine.data.contents import SeriesSet, Table
from evomine.data.delimited import split_cells
from evomine.data.files import decoded, read_bytes
from evomine.data.formats.tagged import is_tagged, split_tagged
from evomine.data.formats.ts import read_ts
from evomine.data.formats.tsf import read_tsf
from evomine.data.options import Reading


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name in front of any complaint about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_file(path: Path, reading: Reading, ragged: bool = False) -> Table | SeriesSet:
    text = re.sub(r"\r\r\n|\r\n?", "\n", decoded(read_bytes(path), reading.encoding))
    if is_tagged(text):
        file = split_tagged(text)
        tags = {tag for tag, _ in file.tags}
        if "attribute" not in tags:
            return read_ts(file, reading)
        if ".tsf" in path.suffixes or tags & {"frequency", "horizon", "equallength", "missing"}:
            return read_tsf(file)
        from evomine.data.formats.arff import read_arff

        return read_arff(file, reading)
    cells = split_cells(text, ragged=ragged)
    frame = cells.frame.mask(cells.frame.isin(["", "NaN", "nan"])) if ragged else cells.frame
    return Table(typed(frame, reading, cells.delimiter), cells.has_header)
