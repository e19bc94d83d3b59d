"""The explorer, on a few test images, in Chromium."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from joblib import parallel_config
from playwright.sync_api import expect, sync_playwright

from partbook.experiments.runs import run, train
from partbook.site.explorer.views import MAP_CELL, all_detectors, explore, peak_scores, stop_places
from partbook.site.sphinxext import directives
from partlib.boxes import centres
from partlib.datasets.uiuc import multi_scale, single_scale
from partlib.methods import METHODS

pytestmark = pytest.mark.filterwarnings(
    "ignore::PendingDeprecationWarning", "ignore::DeprecationWarning"
)


@pytest.fixture(scope="module")
def detectors(database):
    return dict(zip(("first", "second"), train("parts", [0, 1]), strict=True))


@pytest.fixture(scope="module")
def benchmarks(database):
    whole = single_scale(), multi_scale()
    return [replace(each, images=each.images[:8], truth=each.truth[:8]) for each in whole]


@pytest.fixture(scope="module")
def address(detectors, benchmarks, build_pages, tmp_path_factory):
    folder = tmp_path_factory.mktemp("explorer")
    (folder / "book").mkdir()
    (folder / "index.md").write_text("# Front\n")
    (folder / "book" / "explorer.md").write_text("# Explorer\n```{explorer}\n```\n")
    with pytest.MonkeyPatch.context() as patch, parallel_config("sequential"):
        patch.setattr(directives, "all_detectors", lambda: detectors)
        patch.setattr(directives, "single_scale", lambda: benchmarks[0])
        patch.setattr(directives, "multi_scale", lambda: benchmarks[1])
        html = build_pages(folder, "book/explorer", stored=False)
    return (html / "book" / "explorer.html").as_uri()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        installed = filter(None, map(shutil.which, ("chromium", "google-chrome")))
        program = next(installed, playwright.chromium.executable_path)
        if not Path(program).exists():
            pytest.skip("no Chromium: install one, or run `playwright install chromium`")
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, address):
    """At phone width. It must raise no error, and ask for nothing but files."""
    page = browser.new_page(viewport={"width": 375, "height": 700}, offline=True)
    problems = []
    page.on("pageerror", problems.append)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda request: request.url.startswith("file:") or problems.append(request))
    page.goto(address)
    settle(page)
    yield page
    page.close()
    assert problems == []


def settle(page):
    expect(page.locator("#explorer-panel")).to_have_attribute("aria-busy", "false", timeout=60_000)
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def column(page, source, name):
    return page.evaluate(
        "([source, name]) => Bokeh.documents.map(each => each.get_model_by_name(source))"
        ".find(Boolean).data[name]",
        [source, name],
    )


def pictures(page):
    settle(page)
    return [page.locator(f"#explorer-{name}").screenshot() for name in ("photo", "map", "curve")]


def test_the_keyboard_moves_boxes_map_and_point(page):
    page.get_by_label("Test set").focus()
    for key in "Tab", "ArrowDown", "Tab", "Tab", "End":
        page.keyboard.press(key)
    expect(page.get_by_label("Threshold")).to_be_focused()
    expect(page.locator("#explorer-image")).to_have_value("1")
    strictest = pictures(page)
    page.keyboard.press("Home")
    assert all(new != old for new, old in zip(pictures(page), strictest, strict=True))
    page.keyboard.press("End")
    assert pictures(page) == strictest


@pytest.mark.parametrize(("place", "name", "number"), [(0, "first", 1), (1, "second", 5)])
def test_it_shows_what_the_library_finds(page, detectors, benchmarks, place, name, number):
    benchmark = benchmarks[place]
    page.select_option("#explorer-set", benchmark.name)
    page.select_option("#explorer-image", str(number))
    page.select_option("#explorer-detector", name)
    settle(page)
    result = run(detectors[name], benchmark)
    curve = result.evaluation.curve()
    page.get_by_label("Threshold").press("Home")
    for threshold in curve.thresholds[stop_places(curve)]:
        kept = result.at(threshold)
        correct = kept.evaluation.matches[number] >= 0
        lefts, counts = kept.found[number].xyxy[:, 0], kept.evaluation.at()
        assert column(page, "correct", "x0") == pytest.approx(lefts[correct], abs=0.06)
        assert column(page, "false", "x0") == pytest.approx(lefts[~correct], abs=0.06)
        assert len(column(page, "missed", "x0")) == len(benchmark.truth[number]) - correct.sum()
        assert column(page, "point", "y") == pytest.approx([counts.recall])
        assert column(page, "point", "x") == pytest.approx([1 - counts.precision])
        page.keyboard.press("ArrowRight")


def test_it_fits_a_phone(page):
    for part in page.locator("#explorer select, #explorer input, #explorer canvas").all():
        if box := part.bounding_box():
            assert 0 <= box["x"] <= box["x"] + box["width"] <= 375
    assert page.locator("#explorer-photo canvas").first.bounding_box()["width"] > 300


def test_the_map_peaks_at_the_best_detection(detectors, benchmarks):
    for benchmark in benchmarks:
        image, detector = benchmark.images[1], detectors["first"]
        found = detector.detect(image, benchmark.widths, 0)
        scores = peak_scores(detector, image, benchmark.widths)
        x, y = (centres(found.xyxy)[0] / MAP_CELL).astype(int)
        np.testing.assert_allclose(
            [scores[y - 1 : y + 2, x - 1 : x + 2].max(), scores.max()], found.scores[0]
        )


def test_every_method_can_be_explored(benchmarks):
    detectors = all_detectors()
    assert list(detectors) == list(METHODS)
    for detector in detectors.values():
        slider, views = explore(detector, benchmarks[1])
        assert len(views) == 8
        assert 1 < len(slider["stops"]) < 256
        assert slider["stops"][slider["best"]]["f"] > 0.3
