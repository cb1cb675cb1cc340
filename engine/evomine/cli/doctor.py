import typer

from evomine.cli.cache import cache_compilations
from evomine.cli.options import AsJson, Device
from evomine.cli.running import show


def doctor(*, device: Device = "auto", as_json: AsJson = False) -> None:
    """Show the devices and versions, and test the kernels."""
    from evomine.diagnosis import diagnose

    cache_compilations()
    show(diagnosis := diagnose(device), as_json)
    raise typer.Exit(0 if diagnosis.table["passed"].all() else 1)
