"""Opens whatever a `save` method wrote."""

from os import PathLike
from typing import Any

import evomine
from evomine.base.archive import read_archive
from evomine.base.errors import InputError

# Each class has FORMAT, the version that it writes, and `from_archive`, which reads that and every earlier one.
_KINDS = ("CaseBase", "Patterns", "Rules", "WPAAClassifier")


def load(path: str | PathLike[str], kind: str | None = None) -> Any:
    """A saved classifier, rule set, case base or set of patterns. With `kind`, a class's name, any other is refused."""
    archive = read_archive(path)
    if kind is not None and archive.kind != kind:
        raise InputError(f"{path} holds a saved {archive.kind}, not a {kind}")
    if archive.kind not in _KINDS or archive.version > getattr(evomine, archive.kind).FORMAT:
        raise InputError(f"{path} was saved by a later evomine ({archive.kind}, format {archive.version}); upgrade")
    try:
        return getattr(evomine, archive.kind).from_archive(archive)
    except Exception as error:  # a field of any wrong type or size fails in its own way
        raise InputError(f"{path} is damaged: {error}") from None
