"""The detector to beat: OpenCV's HOG descriptor under a linear SVM."""

from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
from sklearn.svm import LinearSVC

from partlib.arrays import Gray
from partlib.boxes import Detections
from partlib.search import Neighbourhood, suppress

_TRIM = 2  # HOG's window must be a multiple of 8 wide, so it is columns 2 to 97 of a crop
_GREEDY = Neighbourhood(width=0, height=0, overlap=0.4, veto=False)


@dataclass(kw_only=True)
class HogPeer:
    """Window 96x40, blocks of 16 and cells of 8 pixels, 9 bins, scale step 1.1."""

    stride: int = 4

    threshold_ = 0.5  # the SVM's own boundary

    def fit(self, positives: Gray, negatives: Gray) -> Self:
        """Cars and their mirrors, against negatives, their mirrors, and both kinds upside down."""
        self.hog_ = cv2.HOGDescriptor((96, 40), (16, 16), (8, 8), (8, 8), 9)
        cars = [*positives, *positives[:, :, ::-1]]
        others = [*negatives, *negatives[:, :, ::-1], *negatives[:, ::-1], *positives[:, ::-1]]
        features = [self.hog_.compute(crop[:, _TRIM:-_TRIM].copy()) for crop in cars + others]
        labels = np.arange(len(features)) < len(cars)
        svm = LinearSVC(C=0.01, random_state=0).fit(np.array(features, float), labels)
        self.hog_.setSVMDetector(np.append(svm.coef_, svm.intercept_).astype(np.float32))
        return self

    def detect(
        self,
        image: Gray,
        widths: tuple[float, float],
        threshold: float = threshold_,
        search: str = "suppression",
    ) -> Detections:
        """As `Detector.detect`. The score is the logistic of the SVM's."""
        if search != "suppression":
            raise ValueError("the peer has no parts to eliminate")
        cv2.setNumThreads(1)
        boxes, margins = [np.empty((0, 4))], [np.empty(0)]
        width = 100 * 1.1 ** round(np.log(widths[0] / 100) / np.log(1.1))
        while width <= widths[1]:
            scale = 100 / width
            level: Any = image
            if scale != 1:
                level = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            if level.shape[0] < 40 or level.shape[1] < 96:
                break
            corners, weights = self.hog_.detect(level, -0.3, (self.stride,) * 2, (16, 8))
            if len(corners):
                boxes.append((np.tile(corners, 2) + np.array([-_TRIM, 0, 100 - _TRIM, 40])) / scale)
                margins.append(np.ravel(weights))
            width *= 1.1
        found = Detections(np.concatenate(boxes), 1 / (1 + np.exp(-np.concatenate(margins))))
        found = found[suppress(found.xyxy, found.scores, _GREEDY)]
        return found[found.scores >= threshold]
