import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from partlib import Detections
from partlib.drawing import draw_boxes, save_drawing, show

RGB = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)
FOUND = Detections([[-5, 10, 30, 25], [35, 5, 55, 35]], [0.9, 0.25])


def boxes_on(ax):
    return [patch.get_bbox().extents.tolist() for patch in reversed(ax.patches)]


@pytest.mark.parametrize("pixels", [RGB, RGB[..., 0]])
def test_an_array_a_pil_image_and_a_path_show_alike(tmp_path, pixels):
    Image.fromarray(pixels).save(tmp_path / "a.png")
    for image in pixels, pixels / 255, Image.fromarray(pixels), str(tmp_path / "a.png"):
        ax = Figure().subplots()
        assert show(image, FOUND, ax=ax) is ax
        np.testing.assert_array_equal(
            np.atleast_3d(ax.images[0].get_array())[..., :3], np.atleast_3d(pixels)
        )
        assert boxes_on(ax) == FOUND.xyxy.tolist()
        assert [text.get_text() for text in ax.texts] == ["0.25", "0.90"]
        assert ax.axis() == (0, 60, 40, 0)


def test_a_class_keeps_its_name_and_colour_where_it_is_alone(tmp_path):
    both = Detections(FOUND.xyxy, FOUND.scores, ["$cat$", "Bär"])
    together, alone = (show(RGB, found, ax=Figure().subplots()) for found in (both, both[:1]))
    assert [text.get_text() for text in together.texts] == ["Bär 0.25", "$cat$ 0.90"]
    assert [text.get_text() for text in alone.texts] == ["$cat$ 0.90"]
    other, same = (patch.get_edgecolor() for patch in together.patches)
    assert other != same == alone.patches[0].get_edgecolor()
    drawings = set()
    for name in "äöя":  # in a font without them, all would be one sign
        found = Detections(FOUND.xyxy[0], [0.9], name, classes=[name, "other"])
        save_drawing(Image.fromarray(RGB), found, tmp_path / "a.png")
        drawings.add((tmp_path / "a.png").read_bytes())
    assert len(drawings) == 3


@pytest.mark.parametrize("boxes", [[], [[1, 2, 30, 20]]])
def test_plain_boxes_in_a_script_with_no_screen(tmp_path, boxes):
    plt.switch_backend("agg")
    ax = show(RGB, boxes)
    ax.figure.savefig(tmp_path / "a.png")
    plt.close(ax.figure)
    assert boxes_on(ax) == boxes
    assert not ax.texts


def test_a_script_with_a_screen_opens_a_window_unless_axes_are_given(monkeypatch):
    plt.switch_backend("agg")
    windows = []
    monkeypatch.setattr(FigureCanvasAgg, "required_interactive_framework", "headless")
    monkeypatch.setattr(plt, "show", lambda: windows.append(plt.gca()))
    ax = show(RGB, FOUND)
    show(RGB, FOUND, ax=ax)
    plt.close(ax.figure)
    assert windows == [ax]


def test_a_style_reaches_the_boxes():
    ax = Figure().subplots()
    draw_boxes(ax, FOUND.xyxy[0], color="red", linestyle="dotted")
    (box,) = ax.patches
    assert (box.get_edgecolor(), box.get_linestyle()) == ((1, 0, 0, 1), "dotted")


def test_a_notebook_shows_the_figure_once(monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.delenv("MPLBACKEND", raising=False)
    call = "show(np.eye(9), [1, 1, 5, 5])"
    sources = [f"import numpy as np\nfrom partlib.drawing import show\n{call}", f"ax = {call}", "1"]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources])
    nbclient.execute(notebook, kernel_name="python3")
    shown = [sum("image/png" in out.get("data", {}) for out in c.outputs) for c in notebook.cells]
    assert shown == [1, 1, 0]
