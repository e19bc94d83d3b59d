"""The explorer, on a few test images, in Chromium."""

import json
import re
import subprocess
import zlib
from base64 import b64decode
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.special import expit

from partbook.experiments.runs import run, train
from partbook.site.explorer.page import FOLDER, computing, write_explorer
from partbook.site.explorer.searches import Detectors
from partbook.site.explorer.views import MAP_CELL, explore, stop_places
from partbook.site.outputs import current_cache
from partlib.boxes import centres
from partlib.datasets import multi_scale, single_scale
from partlib.errors import PartlibError
from partlib.methods import METHODS

pytestmark = pytest.mark.filterwarnings(
    "ignore::PendingDeprecationWarning", "ignore::DeprecationWarning"
)


@pytest.fixture(scope="module")
def detectors(database):
    return Detectors()


@pytest.fixture(scope="module")
def paper(database):
    return train("parts", [0])[0]


@pytest.fixture(scope="module")
def benchmarks(database):
    chosen = (single_scale(), [0, 1, 23, 46, 131]), (multi_scale(), [0, 1])
    return [
        replace(each, images=[each.images[n] for n in some], truth=[each.truth[n] for n in some])
        for each, some in chosen
    ]


@pytest.fixture(scope="module")
def html(detectors, benchmarks, build_pages, tmp_path_factory):
    folder = tmp_path_factory.mktemp("explorer")
    (folder / "book").mkdir()
    (folder / "index.md").write_text("# Front\n")
    (folder / "book" / "explorer.md").write_text("# Explorer\n```{explorer}\n```\n")
    write_explorer(detectors, benchmarks, current_cache(folder, folder / "_build") / FOLDER)
    return build_pages(folder, "book/explorer", stored=False)


@pytest.fixture(scope="module")
def tab(browser, html):
    """At phone width. It must raise no error, and ask for nothing but files."""
    page = browser.new_page(viewport={"width": 390, "height": 700}, offline=True)
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: request.url.startswith("file:") or problems.append(request))
    page.goto((html / "book/explorer.html").as_uri())
    settle(page)
    expect(page.get_by_label("Detector", exact=False).first).to_have_value("parts")
    yield page
    page.close()
    assert problems == []


def settle(page):
    expect(page.locator("#explorer-panel")).to_have_attribute("aria-busy", "false", timeout=60_000)


def visit(page, view):
    page.evaluate(
        "view => (history.replaceState(null, '', view), dispatchEvent(new Event('hashchange')))",
        f"#{view}",
    )
    settle(page)


def column(page, source, name):
    return page.evaluate(
        "([source, name]) => Bokeh.documents.map(each => each.get_model_by_name(source))"
        ".find(Boolean).data[name]",
        [source, name],
    )


def test_shared_steps_find_what_each_detector_finds(detectors, paper, benchmarks):
    assert set(detectors.names) == set(METHODS)
    own = {"parts": paper, "ica": train("ica", [0])[0], "fusion": detectors.fusion}
    for benchmark in benchmarks:
        searches = detectors.search(benchmark.images[1], benchmark.widths)
        for name, detector in own.items():
            found = detector.detect(benchmark.images[1], benchmark.widths, 0)
            np.testing.assert_allclose(searches[name].found.xyxy, found.xyxy, atol=1e-6)
            np.testing.assert_allclose(searches[name].found.scores, found.scores, rtol=1e-6)
        parts = searches["parts"]
        for reason, score in zip(parts.reasons, parts.found.scores, strict=True):
            total = reason["constant"][1] + sum(row[4] for row in reason["features"])
            assert expit(total - reason["threshold"]) == pytest.approx(score, abs=1e-3)


def test_every_box_stands_on_a_lit_place_of_the_map(html, benchmarks):
    files = [*(html / FOLDER).glob("?-*.js")]
    assert len(files) == 7
    for file in files:
        _, content = json.loads(re.search(r"\.\.\.(.*)\);", file.read_text())[1])
        for view in content["views"].values():
            cells = np.frombuffer(zlib.decompress(b64decode(view["map"]["bytes"])), np.uint8)
            x, y = (centres(np.reshape(view["boxes"], (-1, 4))) // MAP_CELL).astype(int).T
            places = np.ravel_multi_index((y, x), view["map"]["shape"], mode="clip")
            assert (cells[places] >= view["reach"]).all()
            assert cells.max() == max(view["reach"], default=cells.max())


def test_it_shows_what_the_library_finds_at_every_stop(tab, detectors, paper, benchmarks):
    benchmark = benchmarks[0]
    visit(tab, "set=I&image=1&detector=parts&threshold=0")
    searches = [detectors.search(image, benchmark.widths)["parts"] for image in benchmark.images]
    flawless = explore(searches, benchmark)[0]["flawless"]
    result = run(paper, benchmark)
    curve = result.evaluation.curve()
    for stop, threshold in enumerate(curve.thresholds[stop_places(curve)]):
        kept = result.at(threshold)
        correct, lefts = kept.evaluation.matches[1] >= 0, kept.found[1].xyxy[:, 0]
        assert column(tab, "correct", "x0") == pytest.approx(lefts[correct], abs=0.06)
        assert column(tab, "false", "x0") == pytest.approx(lefts[~correct], abs=0.06)
        assert len(column(tab, "missed", "x0")) == len(benchmark.truth[1]) - correct.sum()
        assert column(tab, "point", "y") == pytest.approx([kept.evaluation.at().recall])
        assert [
            n for n, span in enumerate(flawless) if stop in range(*span)
        ] == kept.perfect_images()
        tab.get_by_label("Threshold").press("ArrowRight")
    expect(tab.locator("#explorer-overall")).to_be_in_viewport()
    flawed = kept.flawed_images()
    tab.get_by_text("Next mistake").click()
    expect(tab.locator("#explorer-image")).to_have_value(
        str(min(flawed, key=lambda n: (n <= 1, n)))
    )


def test_a_clicked_box_shows_its_weights_and_survives_a_reload(tab, paper, benchmarks):
    visit(tab, "set=II&image=1&detector=parts&threshold=0")
    found = paper.detect(benchmarks[1].images[1], benchmarks[1].widths, 0)
    photo, (height, width) = tab.locator("#explorer-photo"), benchmarks[1].images[1].shape
    frame = photo.bounding_box()
    assert 300 < frame["width"] < 390
    zoom = frame["width"] / 1.04 / max(width, height * 5 / 3)
    x, y = (centres(found.xyxy)[0] - (width / 2, height / 2)) * zoom
    photo.click(position={"x": frame["width"] / 2 + x, "y": frame["height"] / 2 + y})
    expect(tab).to_have_url(re.compile("#set=II&image=1&detector=parts&threshold=.*&box=1$"))
    tab.reload()
    settle(tab)
    total = float(tab.locator("#explorer-sums td").nth(1).inner_text())
    assert expit(total - paper.classifier_.snow_.threshold) == pytest.approx(
        found.scores[0], abs=0.01
    )
    assert column(tab, "parts", "label")[0] == "A"


def test_a_failed_load_leaves_no_numbers(tab, html):
    visit(tab, "set=I&image=0")
    expect(tab.locator("#explorer-here")).to_contain_text("In this image")
    (html / FOLDER / "0-4.js").rename(html / "aside")
    tab.select_option("#explorer-image", "4")
    expect(tab.locator("#explorer-here")).to_contain_text("Cannot load")
    expect(tab.locator("#explorer-photo")).to_have_css("opacity", "0")
    (html / "aside").rename(html / FOLDER / "0-4.js")


def test_a_failure_to_compute_it_is_an_error(tmp_path, monkeypatch):
    start = subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda command, env: start([command[0], "-c", "1/0"]))
    with pytest.raises(PartlibError, match="explorer"), computing(tmp_path, tmp_path, {}):
        pass
