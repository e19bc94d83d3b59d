"""Train and time dlib's detector, in whichever Python has dlib. Run by `faces.py`.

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
    wall, cpu = time.perf_counter(), time.process_time()
    dlib.train_simple_object_detector(job["labels"], job["model"], options)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    detector = dlib.simple_object_detector(job["model"])
    images = [dlib.load_grayscale_image(path) for path in job["images"]]
    rounds = []
    for _ in range(job["rounds"]):
        start = time.process_time()
        for image in images:
            detector(image)
        rounds.append((time.process_time() - start) / len(images))
    found = []
    for image in images:
        # A lower threshold than its own, so that its curve is as complete as ours.
        boxes, scores, _ = dlib.simple_object_detector.run_multiple(
            [detector], image, detector.upsampling_amount, -1.0
        )
        corners = [[box.left(), box.top(), box.right() + 1, box.bottom() + 1] for box in boxes]
        found.append([corners, list(scores)])
    json.dump({"wall": wall, "cpu": cpu, "detection": min(rounds), "found": found}, sys.stdout)


if __name__ == "__main__":
    main()
