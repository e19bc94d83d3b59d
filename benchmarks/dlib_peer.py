"""Train and time dlib's detector, in whichever Python has dlib. Run by `objects.py`.

Reads a JSON job on standard input and writes the times and detections as JSON.
"""

import json
import sys
import time

import dlib


def main() -> None:
    job = json.load(sys.stdin)
    options = dlib.simple_object_detector_training_options()
    options.C, options.add_left_right_image_flips, options.num_threads = 5, True, 2
    pictures = [dlib.load_grayscale_image(path) for path in job["train"]]
    boxes = [[dlib.rectangle(x0, y0, x1 - 1, y1 - 1) for x0, y0, x1, y1 in b] for b in job["boxes"]]
    start = time.perf_counter()
    detector = dlib.train_simple_object_detector(pictures, boxes, options)
    wall = time.perf_counter() - start
    images = [dlib.load_grayscale_image(path) for path in job["test"]]
    rounds = []
    for _ in range(job["rounds"]):
        start = time.process_time()
        for image in images[:40]:
            detector(image)
        rounds.append((time.process_time() - start) / len(images[:40]))
    found = []
    for image in images:
        # A lower threshold than its own, so that its curve is as complete as ours.
        boxes, scores, _ = dlib.simple_object_detector.run_multiple(
            [detector], image, detector.upsampling_amount, -1.0
        )
        corners = [[box.left(), box.top(), box.right() + 1, box.bottom() + 1] for box in boxes]
        found.append([corners, list(scores)])
    json.dump({"wall": wall, "detection": min(rounds), "found": found}, sys.stdout)


if __name__ == "__main__":
    main()
