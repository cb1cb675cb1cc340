"""Fills a template and writes it. Whatever a template is given stays text."""

import base64
import io
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import pandas as pd

from evomine.base.saving import atomic_path
from evomine.base.version import __version__
from evomine.display.escaping import printable
from evomine.display.text import cell_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DOTS_AN_INCH = 130


def write_page(path: Path, template: str, **values: Any) -> None:
    text = _TEMPLATES.get_template(template).render(version=__version__, **values)
    with atomic_path(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def _picture(figure: "Figure") -> str:
    with warnings.catch_warnings():
        # A letter that Matplotlib's font lacks is a box in the picture, but is whole in the text around it.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(file := io.BytesIO(), format="png", dpi=_DOTS_AN_INCH, metadata={"Software": None})
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("evomine.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(cell=cell_text, picture=_picture, printable=lambda text: printable(str(text)))
_TEMPLATES.tests.update(numeric=pd.api.types.is_numeric_dtype)
