"""Draws labelled pictures of a made-up sign in the working directory, for `try-wheel`."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

random = np.random.default_rng(0)
Path("signs").mkdir()
rows = ["image,x0,y0,x1,y1"]
for number in range(30):
    clutter = random.integers(60, 200, (15, 20), dtype=np.uint8)
    picture = Image.fromarray(clutter).resize((200, 150), Image.Resampling.BICUBIC)
    x, y = random.integers(10, 90, 2).tolist()
    pen = ImageDraw.Draw(picture)
    pen.regular_polygon((x + 24, y + 24, 22), 8, fill=20)
    pen.rectangle((x + 10, y + 20, x + 38, y + 28), fill=250)
    picture.save(f"signs/{number}.png")
    rows.append(f"signs/{number}.png,{x},{y},{x + 48},{y + 48}")
Path("labels.csv").write_text("\n".join(rows) + "\n")
