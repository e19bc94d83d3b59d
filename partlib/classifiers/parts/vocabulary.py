"""The vocabulary of parts: building it (section 2.1) and looking patches up in it (2.2.1)."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from partlib.arrays import Floats, Gray, Ints
from partlib.base.kernel import kernel
from partlib.classifiers.parts.patches import Correlator
from partlib.estimator import Estimator, learned

NO_PART = -1
_BATCH = 4096  # queries at a time, to bound memory on a large image


@dataclass(kw_only=True, eq=False)
class Vocabulary(Estimator):
    """Clusters of similar patches. Each cluster is one part."""

    max_shift: int = 2
    cluster_threshold: float = 0.80
    """Clusters merge while their average similarity exceeds this; above 1, none do."""
    min_cluster_size: int = 1
    match_fraction: float = 0.5
    """The paper's λ: the share of a part's patches that a query is compared with."""
    match_threshold: float = 0.75

    patches_: Gray = learned()
    """Shape `(n, size, size)`, grouped by part, largest part first."""
    starts_: Ints = learned()
    """Part `k` is `patches_[starts_[k]:starts_[k + 1]]`."""

    def fit(self, patches: Gray) -> Self:
        """Group at least two patches into parts."""
        from scipy.cluster.hierarchy import fcluster

        cluster = fcluster(self.merge_tree(patches), 1 - self.cluster_threshold, "distance")
        _, firsts, cluster, counts = np.unique(cluster, True, True, True)
        order = np.lexsort((firsts[cluster], -counts[cluster]))
        self.patches_ = patches[order[counts[cluster[order]] >= self.min_cluster_size]]
        kept = np.sort(counts[counts >= self.min_cluster_size])[::-1]
        self.starts_ = np.concatenate([[0], np.cumsum(kept)])
        vars(self).pop("_correlator", None)
        return self

    def merge_tree(self, patches: Gray) -> Floats:
        """The average-link tree of the patches, as SciPy's linkage, on 1 - similarity."""
        # Imported here because detection, which must start quickly, never clusters.
        from scipy.cluster.hierarchy import linkage

        similarity = Correlator(patches, self.max_shift).similarity(patches).astype(float)
        return linkage(np.maximum(1 - similarity[np.triu_indices(len(patches), 1)], 0), "average")

    @property
    def part_count(self) -> int:
        """How many parts there are."""
        return len(self.starts_) - 1

    def part(self, number: int) -> Gray:
        """The patches of one part."""
        return self.patches_[self.starts_[number] : self.starts_[number + 1]]

    def nearest(self, queries: Gray) -> tuple[Ints, Floats]:
        """The most similar part for each patch, and that similarity."""
        parts, similarities = np.empty(len(queries), np.int64), np.empty(len(queries))
        for start in range(0, len(queries), _BATCH):
            batch = slice(start, start + _BATCH)
            pairs = self._correlator.similarity(queries[batch])
            nearest_parts(
                pairs, self.starts_, self.match_fraction, parts[batch], similarities[batch]
            )
        return parts, similarities

    def match(self, queries: Gray) -> Ints:
        """The part that each patch counts as, or `NO_PART`."""
        parts, similarities = self.nearest(queries)
        return np.where(similarities > self.match_threshold, parts, NO_PART)

    @cached_property
    def _correlator(self) -> Correlator:
        return Correlator(self.patches_, self.max_shift)


@kernel
def nearest_parts(
    pairs: Floats, starts: Ints, fraction: float, parts: Ints, similarities: Floats
) -> None:
    """For each query, find the part whose `⌈λ|P|⌉` most similar patches have the highest mean."""
    for query, row in enumerate(pairs):
        parts[query], best = NO_PART, -np.inf
        for part in range(len(starts) - 1):
            highest = -np.inf
            for member in range(starts[part], starts[part + 1]):
                highest = max(highest, row[member])
            if highest <= best:  # a mean cannot beat its largest term
                continue
            members = np.sort(row[starts[part] : starts[part + 1]])
            mean = members[-math.ceil(fraction * len(members) - 1e-9) :].mean()
            if mean > best:
                parts[query], best = part, mean
        similarities[query] = best
