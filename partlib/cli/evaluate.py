"""`partlib evaluate`"""

import json
import math
import zipfile
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click

import partlib
from partlib import Detections, Labels, PartlibError
from partlib.cli.console import counted, progress, say
from partlib.evaluation.criteria import Overlap
from partlib.evaluation.matching import Evaluation, evaluate, pooled
from partlib.io.files import check_output, replacing
from partlib.io.folders import fold
from partlib.io.formats import read_file
from partlib.io.found import pair, truth_for
from partlib.io.labels import choose_classes, classes_of, only_class
from partlib.io.sources import TESTING, read_truth

_CURVE_MEASURES = ("average_precision", "equal_error_recall", "best_f_measure", "best_threshold")
_SHARES = {
    "recall": "recall",
    "precision": "precision",
    "f_measure": "F-measure",
    "average_precision": "average precision",
    "equal_error_recall": "recall at equal error",
    "best_f_measure": "best F-measure",
}


def run(args: SimpleNamespace) -> None:
    """Judge each class's detections, and print the measures."""
    if args.iou and args.criterion not in (None, "iou"):
        raise click.UsageError(f"--iou does not go with --criterion {args.criterion}")
    if math.isnan(args.iou or 0) or math.isnan(args.threshold or 0):
        raise click.UsageError("--iou and --threshold must be numbers")
    found = args.found
    is_model = found.suffix.lower() == ".npz" or (found.is_file() and zipfile.is_zipfile(found))
    detections, threshold, ranked = _run_model(args) if is_model else _read_found(args)
    first = next(iter(detections))
    name = args.criterion or ("iou" if args.iou else first.boxes.criterion)
    rule = Overlap(args.iou) if args.iou else name
    results = {labels.label: evaluate(labels, each, rule) for labels, each in detections.items()}
    summary = {
        "criterion": name,
        "iou": (args.iou or 0.5) if name == "iou" else None,
        "split": first.listing.split or None,
        "threshold": threshold,
        "images": len(first.images),
        **_summary(results, threshold, ranked, may_be_cut=not is_model),
    }
    if summary["lower_bounds"]:
        remedy = "For the true measures, give the model as FOUND, or detect with --threshold 0."
        say(f"No detection is weak, so a threshold may have cut the curve short. {remedy}")
    if args.plot:
        _save_plot(results, summary, args.plot)
    click.echo(json.dumps(summary, indent=2) if args.json else _table(summary))


Found = tuple[dict[Labels, list[Detections]], float | None, bool]
"""Each class's detections, the threshold at which to count, and whether there are scores."""


def _run_model(args: SimpleNamespace) -> Found:
    """Unless the user chooses, on the model's own class in the split that is for testing."""
    model, wanted = partlib.load_model(args.found), args.label
    truth = read_truth(args.truth, args.split, TESTING)
    if model.label and not wanted and not args.merge and fold(model.label) in classes_of(truth):
        wanted = [model.label]
    labels = only_class(choose_classes(truth, wanted, args.merge))
    _begin([labels], args)
    found, outcomes = [], partlib.detect_files(model, labels.images, threshold=0)
    with closing(outcomes), progress(len(labels.images), unit=" images") as advance:
        for outcome in outcomes:
            if outcome.error:
                raise PartlibError(outcome.error)
            found.append(outcome.found)
            advance("Detecting", len(found))
    return {labels: found}, model.threshold_ if args.threshold is None else args.threshold, True


def _read_found(args: SimpleNamespace) -> Found:
    found = read_file(args.found, scored=True)
    truth = read_truth(args.truth, args.split) if args.split else truth_for(found, args.truth)
    ranked = found.scored or not found.marks
    if not ranked and truth.scored:
        raise PartlibError(f"{truth}: has scores, and {found} has none; the truth comes first")
    if not ranked and (args.plot or args.threshold is not None):
        raise PartlibError(f"{found}: has no scores, which --plot and --threshold need")
    classes = choose_classes(truth, args.label, args.merge)
    detections = pair(found, classes)
    _begin(classes, args)
    if not ranked:
        say(f"{found} has no scores, so there is no average precision.")
    if others := len(found.marks) - sum(len(image) for each in detections for image in each):
        say(f"Left out {counted(others, 'detection')} of other classes or splits.")
    return dict(zip(classes, detections, strict=True)), args.threshold, ranked


def _begin(classes: list[Labels], args: SimpleNamespace) -> None:
    """Make sure that the plot can be saved, and say what was read."""
    if args.plot:
        inputs = [args.found, *classes[0].listing.files, *classes[0].images]
        check_output(args.plot, inputs, is_picture=True)
        if args.plot.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg", ".jpeg"):
            raise PartlibError(f"{args.plot}: the plot's name must end in .png, .svg, .pdf or .jpg")
    say(describe(classes))


def describe(classes: list[Labels]) -> str:
    """The line that says which split, and how many images and objects, were read."""
    listing, names = classes[0].listing, [name for each in classes for name in each.classes if name]
    objects = sum(len(boxes) for labels in classes for boxes in labels.boxes)
    line = f"Read {listing}: {counted(len(listing.images), 'image')}, {counted(objects, 'object')}"
    if names:
        line += f" of {len(names)} classes" if len(names) > 1 else f" of the class {names[0]!r}"
    if skipped := sum(mark.is_flat for mark in listing.marks):
        line += f"; skipped {skipped:,} with no area"
    return line


def _summary(
    results: dict[str, Evaluation], threshold: float | None, ranked: bool, may_be_cut: bool
) -> dict[str, Any]:
    """The measures of all classes together and, if there are several, of each."""
    whole = pooled(list(results.values()))
    counts, curve = whole.at(-math.inf if threshold is None else threshold), whole.curve()
    summary: dict[str, Any] = {
        **vars(counts),
        **{key: float(getattr(counts, key)) for key in ("recall", "precision", "f_measure")},
        **{key: getattr(curve, key) if ranked else None for key in _CURVE_MEASURES},
        "lower_bounds": _CURVE_MEASURES[:3] if ranked and may_be_cut and curve.may_be_cut else [],
    }
    if len(results) > 1:
        is_cut = bool(summary["lower_bounds"])
        classes = {n: _summary({n: each}, threshold, ranked, is_cut) for n, each in results.items()}
        precisions = [each["average_precision"] for each in classes.values() if each["objects"]]
        mean = sum(precisions) / len(precisions) if ranked else None
        summary |= {"average_precision": mean, "classes": classes}
    return summary


def _share(measures: dict[str, Any], key: str) -> str:
    return f"{'at least ' if key in measures['lower_bounds'] else ''}{measures[key]:.1%}"


def _table(summary: dict[str, Any]) -> str:
    rule = f"IoU of {summary['iou']:g} or more" if summary["iou"] else summary["criterion"]
    rows, known = {"criterion": rule}, [key for key in _SHARES if summary[key] is not None]
    if summary["threshold"] is not None:
        rows["threshold"] = f"{summary['threshold']:.6g}"
    rows |= {key: summary[key] for key in ("images", "objects", "correct", "false")}
    rows |= {_SHARES[key]: _share(summary, key) for key in known}
    if summary["best_f_measure"]:
        rows["best F-measure"] += f" at threshold {summary['best_threshold']}"
    for label, measures in summary.get("classes", {}).items():
        shares = (f"{_SHARES[key]} {_share(measures, key)}" for key in known[:4])
        rows[f"class {label!r}"] = ", ".join(shares)
    return "\n".join(f"{name:<22} {value}" for name, value in rows.items())


def _save_plot(results: dict[str, Evaluation], summary: dict[str, Any], path: Path) -> None:
    """Precision against recall, with a dot at each curve's best F-measure."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5, 4.5), layout="constrained")
    axes = figure.subplots()
    for index, (label, evaluation) in enumerate(results.items()):
        curve = evaluation.curve()
        best = [curve.f_measure.argmax()] if len(curve.thresholds) else []
        # The space keeps a leading underscore from hiding it, and `\$` is never a formula.
        name = f" {label} (best F at score {curve.best_threshold:.3g})".replace("$", r"\$")
        style = "o-" if index < 10 else "s--"  # the colours repeat after ten
        axes.plot(curve.recall, curve.precision, style, markevery=best, label=name)
    axes.legend(loc="lower left", fontsize="small")
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.02), ylim=(0, 1.02))
    title = "Mean average precision" if len(results) > 1 else "Average precision"
    axes.set_title(f"{title} {_share(summary, 'average_precision')}")
    axes.grid(alpha=0.3)
    with replacing(path) as scratch:
        figure.savefig(scratch, format=path.suffix.lower()[1:], dpi=150)
