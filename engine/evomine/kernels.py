"""The population scorers and DTW as plain JAX functions, for use under your own `jit` and `vmap`."""

from evomine_kernels.dtw.matrix import dtw_matrix, soft_dtw_matrix
from evomine_kernels.dtw.paths import warping_paths
from evomine_kernels.dtw.soft import soft_dtw, soft_dtw_divergence
from evomine_kernels.dtw.subsequence import Matches, subsequence_matches
from evomine_kernels.fuzzy import Sentences, SummaryMeasures, summary_measures, trapezoid
from evomine_kernels.pareto import crowding_distance, pareto_ranks
from evomine_kernels.rule_counts import RowIndex, RuleCounts, covered_rows, index_rows, rule_counts
from evomine_kernels.wpaad import wpaad_loo_error, wpaad_margin_error, wpaad_predict

__all__ = [
    "Matches", "RowIndex", "RuleCounts", "Sentences", "SummaryMeasures", "covered_rows", "crowding_distance",
    "dtw_matrix", "index_rows", "pareto_ranks", "rule_counts", "soft_dtw", "soft_dtw_divergence", "soft_dtw_matrix",
    "subsequence_matches", "summary_measures", "trapezoid", "warping_paths", "wpaad_loo_error",
    "wpaad_margin_error", "wpaad_predict",
]  # fmt: skip
