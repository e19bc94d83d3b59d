"""Timing detectors against each other."""

import time
from collections.abc import Mapping

from threadpoolctl import threadpool_limits

from partbook.experiments.peer import HogPeer
from partlib.datasets import Benchmark
from partlib.detector import Detector

_LONG_ENOUGH = 1.5  # seconds in all, after which a slow detector gets no further round


def seconds_per_image(
    detectors: Mapping[str, Detector | HogPeer], benchmark: Benchmark, rounds: int = 5
) -> dict[str, float]:
    """Processor time of the whole `detect` call on one thread, at each model's own threshold.

    Detectors take turns, so that all meet the same machine, and each one's best round counts.
    """
    passes: dict[str, list[float]] = {name: [] for name in detectors}
    with threadpool_limits(1):
        for detector in detectors.values():  # loads or compiles its code
            detector.detect(benchmark.images[0][:200, :300], benchmark.widths)
        for _ in range(rounds):
            for name, detector in detectors.items():
                if sum(passes[name]) < _LONG_ENOUGH:
                    start = time.thread_time()
                    for image in benchmark.images:
                        detector.detect(image, benchmark.widths)
                    passes[name].append(time.thread_time() - start)
    return {name: min(times) / len(benchmark.images) for name, times in passes.items()}
