"""Bringing the tree of an older model file up to the present format."""

from collections.abc import Callable
from typing import Any

import numpy as np

from partlib.cascade.classifier import RIGID
from partlib.errors import PartlibError

Fields = dict[str, Any]
Step = Callable[[str, Fields, Fields], Fields]
"""From a class's name, its fields and the file's arrays, to its fields in the next format."""

# Format 1 kept some parameters in classes of their own, which are now part of their owner.
_MERGED = {"Forstner", "Vocabulary", "Relations", "Basis", "AdaBoost", "PartFilters"}
_RENAMED = {"Basis.kind": "basis", "AdaBoost.features_": "chosen_", "PartFilters.count": "parts"}
_RENAMED |= {"CascadeClassifier.wear": "degrade", "Vocabulary.starts_": "sizes_"}
_RENAMED |= {"Detector.threshold_": "fitted_threshold_"}
_DROPPED = {"Basis.random_state", "Basis.converged_", "AdaBoost.errors_"}
_DROPPED |= {"PartClassifier.relation_table_", "CascadeClassifier.step"}
_DROPPED |= {"NeighbourClassifier.totals_", "NeighbourClassifier.lengths_"}
_DROPPED |= {"PixelClassifier.weights_"}
# Its part detector had one reading of the paper on points that are now parameters.
_FORMAT_1_READING: dict[str, Any] = {"box": False, "significance": 1.0, "relative_strength": False}
_FORMAT_1_READING |= {"shifts": "overlap", "order": "shuffled", "vocabulary_start": None}
_FORMAT_1_READING |= {"seen_parts_only": False, "fixed_neighbourhood": False}


def upgraded(tree: Any, arrays: Fields, version: int) -> Any:
    """The tree of a file of this format version, in the present one. `arrays` gains new ones."""
    for step in (_from_format_1, _from_format_2)[version - 1 :]:
        tree = _rewritten(tree, arrays, step)
    return tree


def _rewritten(node: Any, arrays: Fields, step: Step) -> Any:
    if isinstance(node, list):
        return [_rewritten(item, arrays, step) for item in node]
    if not isinstance(node, dict) or "array" in node:
        return node
    fields = {name: _rewritten(item, arrays, step) for name, item in node["fields"].items()}
    return {"class": node["class"], "fields": step(node["class"], fields, arrays)}


def _stored(array: np.ndarray, arrays: Fields) -> Fields:
    place = f"migrated.{len(arrays)}"
    arrays[place] = array
    return {"array": place}


def _from_format_1(kind: str, old: Fields, arrays: Fields) -> Fields:
    new: Fields = {}
    for name, value in old.items():
        if (key := f"{kind}.{name}") == "Vocabulary.starts_":
            value = _stored(np.diff(arrays[value["array"]]), arrays)
        if isinstance(value, dict) and value.get("class") in _MERGED:
            new |= value["fields"]
        elif key not in _DROPPED:
            new[_RENAMED.get(key, name)] = value
    if kind == "PartClassifier":
        new |= _FORMAT_1_READING
        if "sizes_" in new:
            new["searched_"] = _stored(arrays[new["sizes_"]["array"]] > 0, arrays)
    return new


def _from_format_2(kind: str, fields: Fields, arrays: Fields) -> Fields:
    """Its cascade is one for a rigid grey object, with one template and no hidden units."""

    def network(readout: Fields, rows: slice, width: int) -> Fields:
        own = {name: arrays[node["array"]][rows] for name, node in readout["fields"].items()}
        if not (np.abs(own["weights_"]) <= 127).all():
            raise PartlibError("its weights are out of range")
        own["weights_"] = np.pad(own["weights_"], ((0, 0), (0, 1)))[:, :width].astype(np.int8)
        own["mixing_"] = np.empty((0, len(own["scales_"])), np.float32)
        return {"class": "Network", "fields": {name: _stored(own[name], arrays) for name in own}}

    if kind == "CascadeClassifier" and "proposer_" in fields:
        proposer, verifier = fields.pop("proposer_"), fields["verifier_"]
        fields |= RIGID | {"second_floor_": -1e30}
        blocks, seen = (
            arrays[each["fields"]["weights_"]["array"]].shape[1] for each in (proposer, verifier)
        )
        fields["templates_"] = network(proposer, slice(1), blocks)
        fields["aligner_"] = network(proposer, slice(None), blocks)
        fields["judge_"] = network(verifier, slice(1), blocks)
        fields["verifier_"] = network(verifier, slice(1, None), seen + 1)  # blind to a box's shape
    return fields | {"sizes_": None} if kind == "Detector" else fields
