"""`partlib evaluate`"""

import json
import math
import zipfile
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import partlib
from partlib.cli.console import PATH, compile_notice, counted, progress_bar, say
from partlib.cli.train import describe, label_option, merge_option
from partlib.errors import PartlibError

if TYPE_CHECKING:
    from partlib import Detections, Detector, Labels
    from partlib.evaluation import Curve, Evaluation

_PLOT_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_CURVE_MEASURES = ("average_precision", "equal_error_recall", "best_f_measure", "best_threshold")
_SHARES = {
    "recall": "recall",
    "precision": "precision",
    "f_measure": "F-measure",
    "average_precision": "average precision",
    "equal_error_recall": "recall at equal error",
    "best_f_measure": "best F-measure",
}


@click.command()
@click.argument("truth", type=PATH)
@click.argument("found", type=PATH)
@click.option("--split", metavar="NAME", help="Of a data set.  [default: that of FOUND]")
@label_option
@merge_option
@click.option(
    "--criterion",
    type=click.Choice(["iou", "ellipse", "ellipsoid"]),
    help="When a detection is correct.  [default: the 2004 paper's for UIUC truth, else iou]",
)
@click.option(
    "--iou",
    type=click.FloatRange(0, 1, min_open=True),
    metavar="LEAST",
    help="Match by this intersection over union.  [default: 0.5]",
)
@click.option("--threshold", type=float, help="Count only detections with at least this score.")
@click.option("--plot", type=PATH, metavar="FILE", help="Save the curve as PNG, SVG or PDF.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def evaluate(
    truth: Path,
    found: Path,
    split: str | None,
    wanted: tuple[str, ...],
    merge: bool,
    criterion: str | None,
    iou: float | None,
    threshold: float | None,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Score a model, or detections, against the truth.

    TRUTH is labels in any format that `train` takes, or one of the UIUC database's location
    files. FOUND is a model, which is run on the truth's images, or a file of detections, or -
    for standard input.
    """
    from partlib import evaluation

    if iou is not None and criterion not in (None, "iou"):
        raise click.UsageError(f"--iou does not go with --criterion {criterion}")
    if math.isnan(iou or 0) or math.isnan(threshold or 0):
        raise click.UsageError("--iou and --threshold must be numbers")
    is_model = found.suffix.lower() == ".npz" or (found.is_file() and zipfile.is_zipfile(found))
    if is_model:
        model = partlib.load_model(found)
        classes = [_labels_for(model, truth, split, wanted, merge)]
        classes[0].require_images()
        threshold, ranked = model.threshold_ if threshold is None else threshold, True
    else:
        classes, detections, ranked, notes = _read(truth, found, split, wanted, merge)
    if not ranked and (plot or threshold is not None):
        raise PartlibError(f"{found}: has no scores, which --plot and --threshold need")
    if plot:
        _check_plot(plot, [found, *classes[0].listing.files, *classes[0].images])
    say(describe(classes))
    if is_model:
        detections, notes = [_detect(model, classes[0].images)], []

    name = criterion or ("iou" if iou else classes[0].boxes.criterion)
    rule = evaluation.Overlap(iou) if iou else name
    pairs = zip(classes, detections, strict=True)
    results = {labels.label: evaluation.evaluate(labels, each, rule) for labels, each in pairs}
    summary = {
        "criterion": name,
        "iou": (iou or 0.5) if name == "iou" else None,
        "split": classes[0].split or None,
        "threshold": threshold,
        "images": len(classes[0].images),
        **_summary(results, threshold, ranked, may_be_cut=not is_model),
    }
    if summary["lower_bounds"]:
        notes.append(
            "No detection is weak, so a threshold may have cut the curve short. For the "
            "true average precision, give the model as FOUND, or detect with --threshold 0."
        )
    for note in notes:
        say(note)
    if plot:
        _save_plot({label: each.curve() for label, each in results.items()}, summary, plot)
    click.echo(json.dumps(summary, indent=2) if as_json else _table(summary))


def _labels_for(
    model: "Detector", truth: Path, split: str | None, wanted: tuple[str, ...], merge: bool
) -> "Labels":
    """Unless the user chooses, those of the model's own class in the split that is for testing."""
    from partlib.io.labels import choose_classes, classes_of, only_class
    from partlib.io.listing import fold
    from partlib.io.sources import TESTING, read_truth

    listing = read_truth(truth, split, TESTING)
    if model.label and not wanted and not merge and fold(model.label) in classes_of(listing):
        wanted = (model.label,)
    return only_class(choose_classes(listing, wanted, merge))


def _detect(model: "Detector", images: list[Path]) -> list["Detections"]:
    """All detections, however weak."""
    found, outcomes = [], partlib.detect_files(model, images, threshold=0)
    with compile_notice(), closing(outcomes), progress_bar(len(images), unit=" images") as advance:
        for outcome in outcomes:
            if outcome.error:
                raise PartlibError(outcome.error)
            found.append(outcome.found)
            advance("Detecting", len(found))
    return found


def _read(
    truth: Path, found: Path, split: str | None, wanted: tuple[str, ...], merge: bool
) -> tuple[list["Labels"], list[list["Detections"]], bool, list[str]]:
    """Each class's labels and detections, whether those are ranked, and notes for the user."""
    from partlib.io.found import pair, read_found, truth_for, without_other_splits
    from partlib.io.labels import choose_classes
    from partlib.io.sources import read_truth

    listing = read_found(found)
    total = sum(1 for _ in listing.marks)
    labels = truth_for(listing, truth) if split is None else read_truth(truth, split)
    if labels.scored and not listing.scored and total:
        raise PartlibError(f"{truth}: has scores, and {found} has none; the truth comes first")
    classes = choose_classes(labels, wanted, merge)
    detections = pair(without_other_splits(listing, labels), classes)
    ranked = listing.scored or not total
    notes = [] if ranked else [f"{listing} has no scores, so there is no average precision."]
    if others := total - sum(len(image) for each in detections for image in each):
        notes.append(f"Left out {counted(others, 'detection')} of other classes or splits.")
    return classes, detections, ranked, notes


def _summary(
    results: dict[str, "Evaluation"], threshold: float | None, ranked: bool, may_be_cut: bool
) -> dict[str, Any]:
    """The measures of all classes together and, if there are several, of each."""
    from partlib.evaluation.matching import pooled

    whole = pooled(list(results.values()))
    counts, curve = whole.at(-math.inf if threshold is None else threshold), whole.curve()
    summary: dict[str, Any] = {
        **{key: int(getattr(counts, key)) for key in ("objects", "correct", "false")},
        **{key: float(getattr(counts, key)) for key in ("recall", "precision", "f_measure")},
        **{key: getattr(curve, key) if ranked else None for key in _CURVE_MEASURES},
        "lower_bounds": curve.lower_bounds if ranked and may_be_cut else [],
    }
    if len(results) > 1:
        is_cut = bool(summary["lower_bounds"])
        classes = {n: _summary({n: each}, threshold, ranked, is_cut) for n, each in results.items()}
        precisions = [each["average_precision"] for each in classes.values() if each["objects"]]
        mean = sum(precisions) / max(len(precisions), 1) if ranked else None
        summary |= {"average_precision": mean, "classes": classes}
    return summary


def _share(measures: dict[str, Any], key: str) -> str:
    return f"{'at least ' if key in measures['lower_bounds'] else ''}{measures[key]:.1%}"


def _table(summary: dict[str, Any]) -> str:
    rule = f"IoU of {summary['iou']:g} or more" if summary["iou"] else summary["criterion"]
    rows, ranked = {"criterion": rule}, summary["average_precision"] is not None
    if summary["threshold"] is not None:
        rows["threshold"] = f"{summary['threshold']:.6g}"
    rows |= {key: str(summary[key]) for key in ("images", "objects", "correct", "false")}
    rows |= {name: _share(summary, k) for k, name in _SHARES.items() if summary[k] is not None}
    if summary["best_f_measure"]:
        rows["best F-measure"] += f" at threshold {summary['best_threshold']}"
    for label, measures in summary.get("classes", {}).items():
        shown = ["recall", "precision", "average_precision"] if ranked else ["recall", "precision"]
        rows[f"class {label!r}"] = ", ".join(f"{_SHARES[k]} {_share(measures, k)}" for k in shown)
    return "\n".join(f"{name:<22} {value}" for name, value in rows.items())


def _check_plot(path: Path, inputs: list[Path]) -> None:
    from partlib.io.files import check_writable, refuse_overwriting

    refuse_overwriting([path], inputs)
    if path.suffix.lower() not in _PLOT_SUFFIXES:
        raise PartlibError(f"{path}: the plot's name must end in .png, .svg, .pdf or .jpg")
    check_writable(path)


def _save_plot(curves: dict[str, "Curve"], summary: dict[str, Any], path: Path) -> None:
    """Precision against recall, with a dot at each curve's best F-measure."""
    from matplotlib.figure import Figure

    from partlib.io.files import replacing

    figure = Figure(figsize=(5, 4.5), layout="constrained")
    axes, names = figure.subplots(), list[str]()
    for label, curve in curves.items():
        best = [curve.f_measure.argmax()] if len(curve.thresholds) else []
        style = "o-" if len(names) < 10 else "s--"  # the colours repeat after ten
        axes.plot(curve.recall, curve.precision, style, markevery=best)
        share = _share(summary, "best_f_measure")
        name = f"best F-measure, {share}, at score {curve.best_threshold:.3g}"
        names.append(label.replace("$", r"\$") if len(curves) > 1 else name)  # never as a formula
    axes.legend(axes.lines, names, loc="lower left", fontsize="small")
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.02), ylim=(0, 1.02))
    title = "Mean average precision" if len(curves) > 1 else "Average precision"
    axes.set_title(f"{title} {_share(summary, 'average_precision')}")
    axes.grid(alpha=0.3)
    with replacing(path) as scratch:
        figure.savefig(scratch, format=path.suffix.lower()[1:], dpi=150)
