import evomine as em
from evomine.base.errors import announcing
from evomine.cli.options import File, Output, Series
from evomine.cli.running import present


def inspect(file: File, *, series: Series, output: Output) -> None:
    """Show how a file is read, and the option that overrides each decision."""
    with announcing(None):  # the result says it all
        present(lambda: em.inspect(file, **series.chosen()), output, [file])
