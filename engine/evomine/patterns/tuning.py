"""Every constant of the default profile that was chosen by trial, and the resolutions that it works at."""


class Tuning:
    """Trials were on shapes of 34 UCR sets planted in random walks, and on twelve kinds of noise.

    The accuracy in the docs is from other sets and seeds. A log odds is natural, and a mismatch is in standard
    deviations: 0 for equal shapes, and about 1.3 for unrelated ones.
    """

    # What is sought unless the user says.
    shortest = 16  # samples: one for each step of a window
    least_repeats = 5  # the longest pattern could fit in the series so many times
    least_cycle_share = 0.05  # of the variance at its scale. Less is a hum, and no shape that anyone would see.

    # Cycles.
    least_strength = 0.25  # of the cycle's usual swing, which a turn must have
    steady_share = 0.7  # of the variance. A cycle with less may be shapes that only chance to keep in step.
    beat_contrast = 4.5  # the squared slope at an event, over its beat's. One spike gives 8, and two edges give 4.
    least_beat_share = 0.3  # of the beats, in which families must be found before they are believed
    rayleigh = 2.5  # Members at random phases pass this value of the statistic one time in twelve.

    # Traits.
    drift_reach = 3.0  # in lengths: how much on each side of a stretch shows the slope of the drift
    wildest = 20.0  # standard deviations, beyond which values are clipped, so that a glitch sets no scale
    largest_jump = 2.5  # times the step that nineteen in twenty are within
    smoothest = 0.05  # of the series' mean roughness. Less than this counts as the same.

    # Families.
    seed_trust = 0.5  # a lone window's fellows are expected this far from the background towards it
    seed_members = 0.3  # of its best match's log odds, which a seed's first members must have
    rounds = 3  # of fitting and matching; a fourth gained nothing
    pooled_members = 6.0  # a step's variance is shrunk towards the window's as if by so many further members
    least_variance = 0.05  # of a family's trait, as a share of the background's
    least_background = 0.05  # of the background's variance, as a share of the whole series'
    bulk = 1.5  # standard deviations of roughness, at which a step counts a quarter in the background
    bulk_widening = 2.2  # gives back the variance that such weights take, and a little for the tails
    step_price = 1.3  # the evidence that a step must bring to stay in a family's window; chance brings about 1
    full_evidence = 2.5  # beyond that price, at which a step counts in full towards a family's length
    member_price = 5.0  # log odds: about what it costs to say where a member is and how long
    saturation = 600.0  # log odds, past which a member's count for ever less, since no noise is truly Gaussian
    loose_ends = 0.15  # of a member's length, at each end, which a second search may use again
    least_gain = 0.3  # of the best family's. Between the occurrences of a long shape there are always scraps.

    # Chance.
    shuffle_reach = 2.0  # in lengths of the family: how far a surrogate moves a residual
    surrogates = 4
    unfitted_weight = 0.8  # of the real profile's worth in a surrogate. With half of this, long noise has patterns.
    luck = (70.0, 33.0)  # the worth and the likeness that choosing the best seed gains, beyond a surrogate's
    significance = 1.45  # times the surrogates' mean, with that luck
    dither = 0.75  # of the usual step. With less, clipped noise has patterns; with more, quantised shapes are lost.

    # Grouping.
    texture_weight = 0.4  # mismatch for each unit of difference in log roughness
    texture_slip = 0.5  # of a frame of roughness. With less, one shape with sharp edges is split by its timing.
    timing_error = 0.8  # in 128ths of a shape's length: what the shifts and the warping cannot take up
    alike = 0.15  # a mismatch below which there is little reason to split
    identical = 0.07  # and below which, with half the noise's, there is none, even for `count`
    unrelated = 1.3  # the mismatch of stretches that have nothing in common
    split_price = 0.07  # what naming its pattern costs an episode, for each nat of the name
    few_episodes = 12  # Ten times as many pay twice those prices, since a large tree can cut any continuum.
    cycle_price = 2.0  # times those prices, for beats and the turns of a cycle, which are known to be of one kind
    shatter_price = 0.06  # the same for each squared nat, which bears on small groups

    # Known patterns in another recording.
    match_slack = 1.2  # times the mismatch that nineteen members in twenty are within
    furthest_match = 1.0  # however loose a pattern is
