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
from partlib.cli.console import counted, noting_compilation, progress, say
from partlib.evaluation.criteria import Overlap
from partlib.evaluation.matching import Evaluation, evaluate
from partlib.io.files import check_output, replacing
from partlib.io.folders import fold
from partlib.io.formats import read_file
from partlib.io.found import pair, truth_for
from partlib.io.labels import choose_classes, classes_of, quoted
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
    """Judge the detections, and print the measures."""
    if args.iou and args.criterion not in (None, "iou"):
        raise click.UsageError(f"--iou does not go with --criterion {args.criterion}")
    if math.isnan(args.iou or 0) or math.isnan(args.threshold or 0):
        raise click.UsageError("--iou and --threshold must be numbers")
    found = args.found
    is_model = found.suffix.lower() == ".npz" or (found.is_file() and zipfile.is_zipfile(found))
    labels, detections, threshold, ranked = _run_model(args) if is_model else _read_found(args)
    name = args.criterion or ("iou" if args.iou else labels.boxes.criterion)
    result = evaluate(labels, detections, Overlap(args.iou) if args.iou else name)
    names = labels.classes_for({label for each in detections for label in each.classes})
    if strays := set(names.values()) - {labels.label, *labels.classes}:
        say(f"No object is of these classes, so their detections are false: {quoted(strays)}")
    summary = {
        "criterion": name,
        "iou": (args.iou or 0.5) if name == "iou" else None,
        "split": labels.listing.split or None,
        "threshold": threshold,
        "images": len(labels.images),
        **_summary(result, threshold, ranked, may_be_cut=not is_model),
    }
    if summary["lower_bounds"]:
        remedy = "For the true measures, give the model as FOUND, or detect with --threshold 0."
        say(f"No detection is weak, so a threshold may have cut the curve short. {remedy}")
    if args.plot:
        _save_plot(result.classes or {labels.label: result}, summary, args.plot)
    click.echo(json.dumps(summary, indent=2) if args.json else _table(summary))


Found = tuple[Labels, list[Detections], float | None, bool]
"""The truth, each image's detections, the threshold to count at, and whether there are scores."""


@noting_compilation()
def _run_model(args: SimpleNamespace) -> Found:
    """Unless the user chooses, in the split for testing, and a model of one class on its own."""
    model, wanted = partlib.load_model(args.found), args.label
    truth = read_truth(args.truth, args.split, TESTING)
    is_one = len(model.classes_) == 1
    if (
        is_one
        and model.label
        and not wanted
        and not args.merge
        and fold(model.label) in classes_of(truth)
    ):
        wanted = [model.label]
    labels = choose_classes(truth, wanted, args.merge)
    if is_one and (labels.label or fold(model.label) not in map(fold, labels.classes)):
        model.label = ""  # as in its CSV: it stands for whichever one class is scored
    owners = labels.classes_for(model.classes_)
    _begin(labels, args)
    if lacking := {labels.label or name for name in labels.classes} - set(owners.values()):
        say(f"The model does not know these classes, so they score 0: {quoted(lacking)}")
    found, outcomes = [], partlib.detect_files(model, labels.images, threshold=0)
    with closing(outcomes), progress(len(labels.images), unit=" images") as advance:
        for outcome in outcomes:
            if outcome.error:
                raise PartlibError(outcome.error)
            found.append(outcome.found)
            advance("Detecting", len(found))
    return labels, found, model.threshold_ if args.threshold is None else args.threshold, True


def _read_found(args: SimpleNamespace) -> Found:
    found = read_file(args.found, scored=True)
    truth = read_truth(args.truth, args.split) if args.split else truth_for(found, args.truth)
    ranked = found.scored or not found.marks
    if not ranked and truth.scored:
        raise PartlibError(f"{truth}: has scores, and {found} has none; the truth comes first")
    if not ranked and (args.plot or args.threshold is not None):
        raise PartlibError(f"{found}: has no scores, which --plot and --threshold need")
    labels = choose_classes(truth, args.label, args.merge)
    detections = pair(found, labels)
    _begin(labels, args)
    if not ranked:
        say(f"{found} has no scores, so there is no average precision.")
    if others := len(found.marks) - sum(map(len, detections)):
        say(f"Left out {counted(others, 'detection')} of other classes or splits.")
    return labels, detections, args.threshold, ranked


def _begin(labels: Labels, args: SimpleNamespace) -> None:
    """Make sure that the plot can be saved, and say what was read."""
    if args.plot:
        check_output(
            args.plot, [args.found, *labels.listing.files, *labels.images], is_picture=True
        )
        if args.plot.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg", ".jpeg"):
            raise PartlibError(f"{args.plot}: the plot's name must end in .png, .svg, .pdf or .jpg")
    say(describe(labels))


def describe(labels: Labels) -> str:
    """The line that says which split, and how many images and objects, were read."""
    listing, names = labels.listing, list(filter(None, labels.classes))
    objects = sum(map(len, labels.boxes))
    line = f"Read {listing}: {counted(len(listing.images), 'image')}, {counted(objects, 'object')}"
    if names:
        line += f" of {len(names)} classes" if len(names) > 1 else f" of the class {names[0]!r}"
    if skipped := sum(mark.is_flat for mark in listing.marks):
        line += f"; skipped {skipped:,} with no area"
    return line


def _summary(
    result: Evaluation, threshold: float | None, ranked: bool, may_be_cut: bool
) -> dict[str, Any]:
    """The measures of all classes together and, if there are several, of each."""
    counts, curve = result.at(-math.inf if threshold is None else threshold), result.curve()
    is_cut = ranked and may_be_cut and curve.may_be_cut
    classes = {n: _summary(each, threshold, ranked, is_cut) for n, each in result.classes.items()}
    return {
        **vars(counts),
        **{key: float(getattr(counts, key)) for key in ("recall", "precision", "f_measure")},
        **{key: getattr(curve, key) if ranked else None for key in _CURVE_MEASURES},
        "average_precision": result.average_precision if ranked else None,
        "lower_bounds": _CURVE_MEASURES[:3] if is_cut else [],
        **({"classes": classes} if classes else {}),
    }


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
