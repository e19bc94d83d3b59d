"""A user's folder of made-up photographs, and the command line to run in it."""

import csv
import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageDraw

from partlib.cli import main


def made_up_photograph(rng, signs):
    """Clutter with tall signs in it, and their boxes."""
    picture = Image.fromarray(rng.integers(40, 220, (12, 20, 3), np.uint8)).resize((240, 150))
    pen, boxes = ImageDraw.Draw(picture), []
    for x, y, across, down in rng.integers((0, 0, -40, -40), (240, 150, 40, 40), (12, 4)):
        pen.line((x, y, x + across, y + down), fill=(int(y),) * 3, width=3)
    for left in rng.permutation([5, 125])[:signs].tolist():
        unit = int(rng.integers(6, 9))
        x, y = left + int(rng.integers(40)), int(rng.integers(5, 55))
        box = x, y, x + 8 * unit, y + 11 * unit
        pen.rectangle(box, fill="ivory", outline="darkred", width=unit // 2)
        pen.ellipse((x + 2 * unit, y + unit, x + 6 * unit, y + 5 * unit), fill="navy")
        corners = [(x + a * unit, y + b * unit) for a, b in ((4, 6), (6.5, 9.5), (1.5, 9.5))]
        pen.polygon(corners, fill="black")
        boxes.append(box)
    return picture, boxes


@pytest.fixture(scope="session")
def _made_up_files(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("made-up"), np.random.default_rng(0)
    for folder in ("photos", "test", "crops/positives", "crops/negatives"):
        (root / folder).mkdir(parents=True)
    for folder, table, count in (("photos", "labels.csv", 24), ("test", "test.csv", 12)):
        rows = ["image,x0,y0,x1,y1,label"]
        for number in range(count):
            picture, boxes = made_up_photograph(rng, signs=(1, 2, 1, 0)[number % 4])
            name = f"{folder}/{number}.jpg"
            picture.save(root / name, quality=90)
            rows += [f"{name},{','.join(map(str, box))},sign" for box in boxes] or [f"{name},,,,,"]
            if folder == "photos":
                kind = "positives" if boxes else "negatives"
                plain = [(x, y, x + 56, y + 77) for x in range(0, 180, 40) for y in (0, 70)]
                for index, box in enumerate(boxes or plain):
                    picture.crop(box).save(root / "crops" / kind / f"{number}-{index}.png")
        (root / table).write_text("\n".join(rows) + "\n")
    for name in ("street.jpg", "photo.jpg"):
        shutil.copy(root / "test/1.jpg", root / name)
    return root


@pytest.fixture
def user_folder(_made_up_files, tmp_path, monkeypatch):
    """The working directory, with photos/, labels.csv, test/, test.csv, crops/ and street.jpg."""
    shutil.copytree(_made_up_files, tmp_path / "work")
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "work"


@pytest.fixture(scope="session")
def partlib_command():
    """Run `partlib` in this process, and check its exit status."""

    def run(*arguments, status=0, **options):
        result = CliRunner().invoke(main, map(str, arguments), catch_exceptions=False, **options)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture(scope="session")
def sign_model(_made_up_files, tmp_path_factory, partlib_command):
    """The path of a model trained on the made-up photographs. Its messages are in signs.log."""
    path = tmp_path_factory.mktemp("model") / "signs.npz"
    log = partlib_command("train", _made_up_files / "labels.csv", "--output", path).stderr
    path.with_suffix(".log").write_text(log)
    return path


DISCS = {"=red": (210, 40, 40), 'green, "pale"': (40, 126, 40), "blue": (0, 0, 255)}
"""The first two are the same in grey, and their names are awkward in a CSV."""


@pytest.fixture(scope="session")
def discs(tmp_path_factory, partlib_command):
    """A folder with train.csv, test.csv, and model.npz with train.log. Only one disc is blue."""
    root, rng = tmp_path_factory.mktemp("discs"), np.random.default_rng(0)
    for split, count in ("train", 12), ("test", 4):
        rows = [["image", "x0", "y0", "x1", "y1", "label"]]
        for image in (f"{split}-{number}.png" for number in range(count)):
            picture, _ = made_up_photograph(rng, signs=0)
            names = [*DISCS][: 3 if image.endswith("-0.png") else 2]
            for name, left in zip(names, rng.permutation([5, 85, 165]).tolist(), strict=False):
                x, y, side = rng.integers((left, 5, 44), (left + 15, 85, 56)).tolist()
                box = x, y, x + side, y + side
                ImageDraw.Draw(picture).ellipse(box, DISCS[name], "white", width=4)
                rows.append([image, *box, name])
            picture.save(root / image)
        with (root / f"{split}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    log = partlib_command("train", root / "train.csv", "--output", root / "model.npz").stderr
    (root / "train.log").write_text(log)
    return root
