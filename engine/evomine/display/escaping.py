"""Keeps the user's words as words, wherever they are shown."""

import unicodedata
from typing import Any


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    if text.isprintable():
        return text
    return "".join(
        ascii(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs") or "\u202a" <= c <= "\u202e" else c for c in text
    )


def plot_text(text: object) -> str:
    """Matplotlib would set what lies between dollar signs as mathematics."""
    return printable(str(text)).replace("$", r"\$")


def spreadsheet_cell(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
