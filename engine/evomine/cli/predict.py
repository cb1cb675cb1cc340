from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import evomine as em
from evomine.base.errors import collecting_notices, notify
from evomine.cli.options import LabelColumn, Output, Selection
from evomine.cli.running import present

if TYPE_CHECKING:
    from evomine.classify.prediction import Prediction


def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from evomine classify --save.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Series, one a row, with or without labels.")],
    *,
    device: Annotated[str, typer.Option(help="auto, cpu or gpu.")] = "auto",
    label_column: LabelColumn = None,
    reading: Selection,
    output: Output,
) -> None:
    """Label new series with a saved classifier."""

    def compute() -> "Prediction":
        from evomine.classify.prediction import predict_labels
        from evomine.data.formats.files import rereading
        from evomine.data.labelled import read_named

        classifier = em.load(model, "WPAAClassifier").set_params(device=device, progress=True)
        with rereading():
            with collecting_notices() as notices:
                found = read_named(file, label_column=label_column, **reading.chosen())
            # In a file of whole numbers the first sample looks like a label. The model's length tells them apart.
            short_by_one = found.series.channels == 1 and (found.series.lengths == classifier.n_features_in_ - 1).all()
            numbered = found.labels is not None and found.labels.dtype.kind in "if"
            if label_column is None and numbered and short_by_one and not classifier.fitted_.layout.ragged:
                found, notices = read_named(file, label_column="none", **reading.chosen()), []
        for notice in notices:
            notify(notice)
        return predict_labels(classifier, found.series, found.labels)

    present(compute, output, [model, file])
