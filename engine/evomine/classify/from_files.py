"""Fits on one labelled file, and measures on another."""

import inspect
from pathlib import Path
from typing import Any

from evomine.base.errors import InputError
from evomine.classify.estimator import WPAAClassifier
from evomine.classify.evaluation import Evaluation, evaluate
from evomine.data.labelled import Labelled, read_named


def classify_files(
    train: Path, test: Path | None = None, *, seed: int = 0, save: Path | None = None, **options: Any
) -> Evaluation:
    """The options are those of `WPAAClassifier` and of `read_collection`."""
    own = inspect.signature(WPAAClassifier).parameters
    reading = {name: value for name, value in options.items() if name not in own or name == "channels_first"}

    def read(path: Path) -> Labelled:
        found = read_named(path, **reading)
        if found.labels is None:
            raise InputError(f"{path}: no column of labels was found; name it with --label-column")
        return found

    training, held_out = read(train), () if test is None else read(test)
    model = WPAAClassifier(random_state=seed, **{name: options[name] for name in options.keys() - reading.keys()})
    model.fit(*training)
    if save is not None:
        model.save(save)
    return evaluate(model, *held_out, training=training)
