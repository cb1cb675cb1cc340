"""Runs each notebook's cells, and renders their values, in IPython. In this process, they share compiled programs."""

from pathlib import Path

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from matplotlib import pyplot
from traitlets.config import Config

NOTEBOOKS = sorted(Path(__file__).parents[1].glob("notebooks/*.ipynb"))


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    settings = Config({"HistoryManager": {"enabled": False}})
    yield InteractiveShell.instance(config=settings, ipython_dir=str(tmp_path_factory.mktemp("ipython")), user_ns={})
    InteractiveShell.instance().restore_sys_module_state()
    InteractiveShell.clear_instance()
    pyplot.close("all")


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_it_runs_with_nothing_but_the_package(path, shell, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    nbformat.validate(notebook := nbformat.read(path, 4))
    shell.reset()
    for cell in notebook.cells:
        if cell.cell_type == "code":
            shell.run_cell(cell.source).raise_error()
    assert "Traceback" not in capsys.readouterr().out  # which is how a failure to display shows
    assert not list(tmp_path.iterdir())
