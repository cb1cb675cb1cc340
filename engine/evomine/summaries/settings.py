"""The two profiles, a call's settings, and the method's tuned constants."""

from typing import Final, NamedTuple

Corners = tuple[float, float, float, float]

FEW, HALF, MOST, ALMOST_ALL = range(4)
QUANTIFIERS = ("few", "around half", "most", "almost all")
MEASURES = ["truth", "imprecision", "covering", "appropriateness"]
WEIGHTINGS = ("auto", "count", "duration")
SEARCHES = ("auto", "exhaustive", "ga", "nsga2")

HOUR = 3600.0
DAY = 24 * HOUR
YEAR = 365.25 * DAY
CYCLE_SECONDS = {"day": DAY, "week": 7 * DAY, "year": YEAR}


class Profile(NamedTuple):
    attributes: tuple[str, ...]  # of a trend
    quantifiers: tuple[Corners, ...]  # in the order of QUANTIFIERS
    weightings: tuple[str, ...]  # of sentences about trends
    labels_a_side: int
    simple_form: bool  # whether "Q trends are S" is allowed beside "Q R trends are S"
    context: bool  # coarser time scales, the calendar and the other columns
    quantile_labels: bool  # corners at the quintiles, and variability of the values rather than the residuals
    least_truth: float  # to be on the fronts
    least_focus: float
    curated: bool  # whether the table is a tested, short list rather than the fronts
    eight_bits: bool  # whether a search uses the paper's code and operators


PROFILES = {
    "default": Profile(
        attributes=("slope", "duration", "variability", "level"),
        # "Around half" and "most" overlap, so that every share from a third up has a sentence that is clearly true.
        quantifiers=((0, 0, 0.2, 0.4), (0.2, 0.4, 0.6, 0.8), (0.5, 0.65, 1, 1), (0.85, 0.95, 1, 1)),
        weightings=("count", "duration"),
        labels_a_side=2,
        simple_form=True,
        context=True,
        quantile_labels=False,
        least_truth=0.5,
        least_focus=0.02,
        curated=True,
        eight_bits=False,
    ),
    "paper": Profile(
        attributes=("duration", "variability"),
        quantifiers=((0, 0, 0.2, 0.4), (0.2, 0.4, 0.55, 0.75), (0.55, 0.75, 1, 1)),
        weightings=("count",),
        labels_a_side=1,
        simple_form=False,
        context=False,
        quantile_labels=True,
        least_truth=1e-6,
        least_focus=1e-12,
        curated=False,
        eight_bits=True,
    ),
}


class Settings(NamedTuple):
    """All that the user chose for solving, but for the seed and the vocabulary. See `summarize`."""

    profile: Profile
    count: int  # type: ignore[assignment]
    method: str
    max_error: float | None
    variability: str | None
    t_norm: str
    search: str  # never "auto"
    population: int | None
    generations: int | None


class Tuning:
    """The default profile's constants.

    Unless a line gives another reason, its value was chosen on the simulated series of scripts/summary_statistics.py,
    and by reading the sentences for an office's sensors and for two rivers.
    """

    # Which cycles a series can speak about.
    least_cycles: Final = {"day": 4, "week": 3, "year": 3}
    longest_step: Final = {"day": 6 * HOUR, "week": 1.5 * DAY, "year": 45 * DAY}  # in seconds

    # Coarse scales. A trend is under a third of its cycle and no divisor of it, so that it falls on every part.
    trend_seconds: Final = {"day": 7 * HOUR, "year": 3.5 * YEAR / 12}
    gap_seconds: Final = {"day": HOUR, "year": YEAR / 24}  # a shorter gap does not show in the means of bins
    overall_bins = 24
    least_overall_bins = 8
    least_beside_a_jump = 4  # bins in each of two trends, for the jump between them to become a trend
    least_for_residuals = 5  # samples: a line passes through fewer whatever their noise

    # Labels. In standard deviations from the mean, they change at ±0.43, which cuts a normal variable into thirds.
    deviations = (-0.58, -0.28, 0.28, 0.58)
    reach_at_an_end = 1.3  # of the way to the end of its range: the most that stands for one deviation of a level
    least_log_spread = 0.6  # so that trends that are much alike are all "average"
    # In usual slopes: from constant to moving, from slowly to neither, and from neither to quickly.
    steepness = (0.1, 0.25, 0.7, 1.1, 1.2, 1.8)
    longest_travel = 6  # in spreads: the most that one trend adds to the usual slope
    near_average = 0.2  # of the usual distance from a cycle's average

    # Other columns.
    most_neighbours = 8
    most_state_rows = 2**13
    link_cells = 512  # of the grid on which a wide table's series are compared
    worth_a_look = 4.5  # standard errors of a correlation
    link_rows = (8192, 512, 128)  # the resolutions at which two columns may move together

    # Which sentences are worth showing. Shares and lifts are from 0 to 1.
    least_truth = 0.7
    clear_majority = 2 / 3  # for a sentence that has no count of occasions to bear it out
    almost_all = 0.925  # from where that quantifier is true enough to replace "most"
    least_trends = 8
    least_focus: Final = {"trends": 0.08, "calendar": 0.02, "states": 0.05}
    least_lift = 0.2  # over the share where the qualifier does not hold
    least_lift_of_second_label = 0.25
    least_narrowing = 1.1  # how many times more the qualifier covers without either of its two labels
    rarely = 0.08
    common = 0.35  # how much a summariser must hold elsewhere, for its absence to be news
    most_otherwise_for_half = 0.55  # of the share
    plain_share = 1 / 3  # what an unqualified sentence is measured against

    # A sentence's worth is the product of these, its focus to a power, and its divergence from the usual share.
    focus_power = 0.85
    # What an operator asks first: when, then with what, then how.
    kind_worth: Final = {"calendar": 1.0, "states": 0.7, "trends": 0.5}
    attribute_worth: Final = {"slope": 1.0, "level": 0.9, "relative level": 0.48, "duration": 0.8, "variability": 0.35}
    quantifier_worth = (0.3, 0.8, 1.0, 1.0)
    still_worth = 0.6  # of "constant" and "slowly"
    quick_worth = 0.8
    upward_worth = 1.4  # peaks, and the way up to them, are what people watch for
    second_summariser_worth = 0.6
    duration_qualifier_worth = 0.6
    awkward_worth = 0.4  # of a second qualifier, of another series' fitted label, and of shapes weighed by time
    least_worth = 0.003

    # How many of each view's worthiest sentences are tested, for each ten that are asked for. Of months, that is
    # all of them. On 200 real series, six times as many in the other views changed 4 sentences in 1,450.
    finalists: Final = {"day": 48, "week": 12, "year": 648, "trends": 12, "states": 32}

    # Tests against chance.
    level = 0.01  # the chance of a false finding that each family of tests is allowed
    rotations = 999
    most_harmonics = 6
    most_cycles = 48  # more are tested in groups
    stretches = 48  # of a series, in each of which a link with a state should show
    least_held = 0.6  # the share of its occasions, or of its trends, on which a sentence must hold
    least_recorded = 0.51  # of a whole occasion, for it to count
    least_spells = 3
    least_of_one_day = 6  # of seven days, one often stands out for a few weeks
    linked_z = 2.0  # enough where the columns are known to move together
    # A self-scaled z is at most √n. So these ask for a share of that, up to a limit.
    in_real_cycle = (0.7, 3.0)
    between_days = (0.8, 3.3)
    quiet = 0.4  # the most noise, in spreads, of a series that may be called constant

    # Choosing among the sentences that pass.
    probes = 512  # moments at which two qualifiers are compared
    overlap = 0.4  # of the smaller qualifier's time, from which two sentences on one topic repeat each other
    overlap_if_alike = 0.2
    most_per_column = 3
    repeat = 0.6  # what is left of a sentence's worth for each chosen one on its topic, and again in its sense
