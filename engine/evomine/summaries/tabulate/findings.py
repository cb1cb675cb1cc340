"""The gist of each series, in a few plain sentences."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from jaxtyping import Bool, Int

from evomine.summaries.describe import Description

LEAST_TRUTH = 0.5  # the paper's table also holds sentences that are hardly true


def findings_of(
    description: Description, most: int, among_others: Bool[np.ndarray, " series"] | bool
) -> tuple[Int[np.ndarray, " findings"], pa.Array]:
    """Up to `most` sentences for each series, or why it has none; and whose each is.

    `among_others`, a sentence about "the value" must say whose.
    """
    subjects = description.subjects
    names = subjects.series.names
    true = np.flatnonzero(description.rows["truth"].to_numpy() >= LEAST_TRUTH)
    owners = description.rows["series"].to_numpy()[true]
    first = np.arange(len(owners)) - owners.searchsorted(owners) < most
    owners = owners[first]
    silent = np.setdiff1d(np.arange(len(names)), owners)
    texts = pa.concat_arrays(
        [*description.rows["text"].take(true[first]).chunks, pa.array(description.why_nothing()[silent], pa.string())]
    )
    says_whose = np.char.find(subjects.called[owners].astype(str), names[owners].astype(str)) >= 0
    needs_name = np.broadcast_to(among_others, len(names))[owners] & ~(says_whose & subjects.settings.profile.context)
    owners = np.append(owners, silent)
    named = pc.binary_join_element_wise(pa.array(names[owners], pa.string()), texts, ": ")
    order = owners.argsort(kind="stable")
    return owners[order], pc.if_else(np.append(needs_name, np.ones(len(silent), bool)), named, texts).take(order)
