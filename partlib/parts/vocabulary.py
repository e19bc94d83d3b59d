"""The vocabulary of parts: building it (section 2.1) and looking patches up in it (2.2.1)."""

from itertools import product
from typing import Literal

import numpy as np
import scipy

from partlib.arrays import Floats, Gray, Ints
from partlib.correlation import unit_rows

NO_PART = -1


Shifts = Literal["overlap", "zeros", "surroundings"]


def shifted_rows(patches: Gray, max_shift: int = 2, shifts: Shifts = "overlap") -> list[Floats]:
    """For each shift, the normalized pixels of each patch that take part in the comparison.

    Values are rounded to 1/4096. Sums of their products are then exact in any order, so every
    computer finds the same parts.
    """
    size, steps = patches.shape[1], range(-max_shift, max_shift + 1)
    spans = [slice(max(step, 0), size + min(step, 0)) for step in steps]
    if shifts == "surroundings":
        spans = [slice(max_shift + step, size - max_shift + step) for step in steps]
    moves = [np.s_[:, rows, cols] for rows, cols in product(spans, spans)]
    if shifts == "zeros":
        whole = unit_rows(patches).reshape(patches.shape)
        flat = [np.hstack([*whole[move].swapaxes(0, 1)]) for move in moves]
    else:
        flat = [unit_rows(patches[move]) for move in moves]
    return [np.rint(4096 * rows).astype(np.float32) / 4096 for rows in flat]


def patch_similarity(
    queries: Gray, references: Gray | list[Floats], max_shift: int = 2, shifts: Shifts = "overlap"
) -> Floats:
    """The best normalized correlation of two patches when one is shifted a little (§2.1).

    Parameters
    ----------
    queries : (m, size, size) array
    references : (n, size, size) array
        Or their `shifted_rows`, to save computing those for every image.
    max_shift : int
        In pixels, each way.
    shifts : {"overlap", "zeros", "surroundings"}
        What becomes of the edge that a shift uncovers. It is left out; or each patch is
        normalized whole and the edge is 0; or the patches come with a rim of `max_shift` pixels
        from their images, which fills it.

    Returns
    -------
    similarity : (m, n) array
        From -1 to 1, good to three decimals; 0 for a flat patch.

    Examples
    --------
    >>> image = np.random.default_rng(0).integers(256, size=(13, 15))
    >>> patch_similarity(image[None, :, :13], image[None, :, 2:] / 3 + 50).round(3)
    array([[1.]], dtype=float32)
    """
    if not isinstance(references, list):
        references = shifted_rows(references, max_shift, shifts)
    # The reference stays where it is, or else is cut to the part that the moved query overlaps.
    unmoved = [references[len(references) // 2]] * len(references)
    facing = unmoved if shifts == "surroundings" else references[::-1]
    best = np.full((len(queries), len(facing[0])), -1, np.float32)
    for q, p in zip(shifted_rows(queries, max_shift, shifts), facing, strict=True):
        np.maximum(best, q @ p.T, out=best)
    return np.minimum(best, 1)


def build_vocabulary(
    similarity: Floats, threshold: float = 0.80, min_size: int = 1
) -> tuple[Ints, Ints]:
    """Group similar patches into parts (§2.1).

    Parameters
    ----------
    similarity : (n, n) array
        Of every patch with every other.
    threshold : float
        Clusters merge while their average similarity exceeds this. Above 1, none do.
    min_size : int
        Smaller clusters are dropped, but for the largest of all.

    Returns
    -------
    members : (k,) array of int
        The patches' numbers, grouped by part, largest part first.
    sizes : (parts,) array of int
        How many of them each part has.

    Examples
    --------
    >>> build_vocabulary(np.array([[1, 0.1, 0.2], [0.1, 1, 0.9], [0.2, 0.9, 1]]))
    (array([1, 2, 0]), array([2, 1]))
    """
    distances = 1 - similarity[np.triu_indices(len(similarity), 1)]
    tree = scipy.cluster.hierarchy.linkage(distances, method="average")
    cluster = scipy.cluster.hierarchy.fcluster(tree, 1 - threshold, "distance")
    parts = [np.flatnonzero(cluster == each) for each in dict.fromkeys(cluster)]
    largest, *others = sorted(parts, key=len, reverse=True)
    parts = [largest, *(part for part in others if len(part) >= min_size)]
    return np.concatenate(parts), np.array([len(part) for part in parts])


def part_similarity(similarity: Floats, sizes: Ints, fraction: float = 0.5) -> Floats:
    """A part's similarity to a patch: the mean over its `⌈λ|P|⌉` most similar members (§2.2.1).

    Parameters
    ----------
    similarity : (m, k) array
        Of each patch with the vocabulary's, which are grouped by part.
    sizes : (parts,) array of int
    fraction : float
        The paper's λ.

    Returns
    -------
    similarity : (m, parts) array
    """
    result, starts = np.empty((len(similarity), len(sizes))), sizes.cumsum() - sizes
    for size in np.unique(sizes):  # parts of one size are done together
        members = np.sort(similarity[:, starts[sizes == size, None] + np.arange(size)])
        count = int(np.ceil(round(fraction * size, 9)))
        result[:, sizes == size] = members[..., -count:].mean(axis=-1, dtype=float)
    return result


def match_parts(
    similarity: Floats, sizes: Ints, fraction: float = 0.5, threshold: float = 0.75
) -> Ints:
    """The most similar part for each patch, if it is similar enough (§2.2.1).

    The first three parameters are those of `part_similarity`.

    Returns
    -------
    parts : (m,) array of int
        A part's number, or `NO_PART`.

    Examples
    --------
    >>> match_parts(np.array([[0.1, 0.9, 0.8], [0.5, 0.6, 0.7]]), sizes=np.array([2, 1]))
    array([ 0, -1])
    """
    by_part = part_similarity(similarity, sizes, fraction)
    return np.where(by_part.max(axis=1) > threshold, by_part.argmax(axis=1), NO_PART)
