"""The recall-precision curve that `partlib evaluate --plot` saves."""

from pathlib import Path

from matplotlib.figure import Figure

from partlib.errors import PartlibError
from partlib.evaluation.curves import Curve
from partlib.io.files import replacing

_KINDS = ("png", "svg", "pdf", "jpg", "jpeg")


def save_curve(curve: Curve, path: Path) -> None:
    """Plot precision against recall, in the format that the path's suffix names."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in _KINDS:
        raise PartlibError(f"{path}: the plot's name must end in .png, .svg, .pdf or .jpg")
    figure = Figure(figsize=(5, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.plot(curve.recall, curve.precision, color="#0072b2")
    if len(curve.thresholds):
        best = curve.f_measure.argmax()
        name = f"best F-measure, {curve.best_f_measure:.1%}, at score {curve.best_threshold:.3g}"
        axes.plot(curve.recall[best], curve.precision[best], "o", color="#d55e00", label=name)
        axes.legend(loc="lower left")
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.02), ylim=(0, 1.02))
    axes.set_title(f"Average precision {curve.average_precision:.1%}")
    axes.grid(alpha=0.3)
    with replacing(path) as scratch:
        figure.savefig(scratch, format=kind, dpi=150)
