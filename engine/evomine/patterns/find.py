"""`em.find_patterns`."""

from typing import Any

from evomine.base.devices import check_device, device_for, device_name, using
from evomine.base.errors import check_integer, check_number, check_profile, check_seed
from evomine.data.options import SeriesOptions, given
from evomine.display.result import Run
from evomine.distance.normalization import check_normalize
from evomine.patterns.catalogue import Catalogue
from evomine.patterns.episodes import Request
from evomine.patterns.grid import Grid
from evomine.patterns.profiles import PROFILES
from evomine.patterns.recording import read_channels
from evomine.patterns.result import Patterns
from evomine.patterns.scale import Limits

# In seconds of one core for each sample. On 864,000, an H100 saved 2.8 s of 16 cores' time.
_GPU_SAVING = 5e-5


def find_patterns(
    series: Any,
    *,
    min_length: int | None = None,
    max_length: int | None = None,
    count: int | None = None,
    profile: str = "default",
    seed: int = 0,
    threshold: float | None = None,
    min_members: int = 3,
    normalize: str = "offset",
    smoothing: int | None = None,
    device: str = "auto",
    progress: bool = False,
    **options: Any,
) -> Patterns:
    """Find the shapes that recur, stretched or squeezed, in one series: an array, a pandas object or a file.

    Lengths and `smoothing` are in samples. They, and the similarity `threshold` at which episodes join, are
    estimated unless given. A pattern has at least `min_members` occurrences, and `count` asks for so many patterns.
    With `normalize="offset"` a shape's level does not matter and its amplitude does; with "z" neither does, and
    with "none" both do. Several `columns` are channels. Other options are those of `summarize`.
    """
    reading, seed, recipe = SeriesOptions(**options), check_seed(seed), PROFILES[check_profile(profile)]
    count = None if count is None else check_integer("count", count, 1)
    threshold = recipe.threshold if threshold is None else check_number("threshold", threshold, 0, 1)
    smoothing = None if smoothing is None else check_integer("smoothing", smoothing, 1)
    min_members, normalize = check_integer("min_members", min_members, 2), check_normalize(normalize)
    limits = Limits.checked(min_length, max_length)
    check_device(device)
    channels = read_channels(series, reading)
    device = device_for(device, _GPU_SAVING * len(channels[0].values))
    with using(device):
        grid = Grid.of(channels)
        request = Request(recipe.bands(grid, limits), normalize, smoothing, threshold, min_members, seed, progress)
        catalogue = Catalogue(channels, grid, request, recipe)
        settings = {
            "profile": profile,
            "count": count,
            "threshold": catalogue.tree.best_threshold(min_members, count) if threshold is None else threshold,
            "min_members": min_members,
            "min_length": request.bands[0].shortest,
            "max_length": request.bands[-1].longest,
            "normalize": normalize,
            "smoothing": smoothing,
        }
        settings |= given(reading)
        return Patterns(catalogue, Run(seed, device_name(), settings, catalogue.comparisons), device)
