"""`partlib evaluate`"""

import json
import math
from pathlib import Path
from typing import Any

import click

from partlib.cli.console import PATH, label_option
from partlib.errors import PartlibError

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
@label_option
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
    label: str | None,
    criterion: str | None,
    iou: float | None,
    threshold: float | None,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Score detections against the truth.

    TRUTH is labels in any format that `train` takes, or one of the UIUC database's location
    files. FOUND is what `detect` wrote, or - for standard input.
    """
    from partlib.evaluation import criteria, matching
    from partlib.io.files import check_writable, refuse_overwriting
    from partlib.io.found import pair
    from partlib.io.labels import read_labels
    from partlib.io.reading import read_listing

    if iou is not None and criterion not in (None, "iou"):
        raise click.UsageError(f"--iou does not go with --criterion {criterion}")
    if math.isnan(iou or 0) or math.isnan(threshold or 0):
        raise click.UsageError("--iou and --threshold must be numbers")
    labels = read_labels(truth, label)
    listing = read_listing(found, labels.listing)
    if labels.listing.scored and not listing.scored and any(listing.marks.values()):
        raise PartlibError(f"{truth}: has scores, and {found} has none; the truth comes first")
    ranked = listing.scored or not any(listing.marks.values())
    if not ranked and (plot or threshold is not None):
        raise PartlibError(f"{found}: has no scores, which --plot and --threshold need")
    if plot:
        refuse_overwriting([plot], [truth, found, *labels.images])
        check_writable(plot)

    name = criterion or ("iou" if iou else labels.listing.criterion)
    overlap = criteria.Overlap(iou or 0.5)
    rules: dict[str, criteria.Criterion]
    rules = {"iou": overlap, "ellipse": criteria.Ellipse(), "ellipsoid": criteria.Ellipsoid()}
    result = matching.evaluate(labels.boxes, pair(listing, labels), rules[name], labels.ignored)
    counts, curve = result.at(-math.inf if threshold is None else threshold), result.curve()
    summary: dict[str, Any] = {
        "criterion": name,
        "iou": overlap.least if name == "iou" else None,
        "images": len(labels.images),
        **{key: int(getattr(counts, key)) for key in ("objects", "correct", "false")},
        **{key: float(getattr(counts, key)) for key in ("recall", "precision", "f_measure")},
    }
    for key in ("average_precision", "equal_error_recall", "best_f_measure", "best_threshold"):
        summary[key] = getattr(curve, key) if ranked else None
    if plot:
        from partlib.evaluation.plot import save_curve

        save_curve(curve, plot)
    click.echo(json.dumps(summary, indent=2) if as_json else _table(summary))


def _table(summary: dict[str, Any]) -> str:
    rule = f"IoU of {summary['iou']:g} or more" if summary["iou"] else summary["criterion"]
    rows = {"criterion": rule}
    rows |= {key: str(summary[key]) for key in ("images", "objects", "correct", "false")}
    rows |= {name: f"{summary[k]:.1%}" for k, name in _SHARES.items() if summary[k] is not None}
    if summary["best_f_measure"]:
        rows["best F-measure"] += f" at threshold {summary['best_threshold']}"
    return "\n".join(f"{name:<23}{value}" for name, value in rows.items())
