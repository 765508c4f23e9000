#!/usr/bin/env python3
"""Time facerec's gallery beside faiss, and its whole frame beside OpenCV, in turns on one thread.

usage: time_rivals.py FACEREC gallery
       time_rivals.py FACEREC frame YUNET.onnx SFACE.onnx
"""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from time_peers import facerec_ms

Rivals = dict[str, Callable[[], object]]


def faiss_indexes() -> Rivals:
    """Exact search of 100,000 unit vectors of 512 values, as in `gallery_100k`."""
    import faiss

    faiss.omp_set_num_threads(1)
    vectors = np.random.default_rng(0).standard_normal((100_000, 512), "f4")
    faiss.normalize_L2(vectors)
    indexes = {
        "faiss float": faiss.IndexFlatIP(512),
        "faiss 8-bit": faiss.IndexScalarQuantizer(
            512, faiss.ScalarQuantizer.QT_8bit, faiss.METRIC_INNER_PRODUCT
        ),
    }
    for index in indexes.values():
        index.train(vectors)
        index.add(vectors)
        if index.search(vectors[:1], 1)[1][0, 0] != 0:  # facerec's benchmark checks the same.
            raise SystemExit("faiss did not find the person")
    return {name: lambda index=index: index.search(vectors[:1], 1) for name, index in indexes.items()}


def opencv_pipeline(yunet: str, sface: str) -> Rivals:
    """As in `frame_cold`: 640x480 NV21 on its side, a face of 240 pixels, a detector input of 120x160."""
    import cv2

    cv2.setNumThreads(1)
    portrait = np.fromfile(Path(__file__).parent.parent / "src/benchmark/face.i420", "u1").reshape(192, 128)
    enlarged = cv2.resize(cv2.cvtColor(portrait, cv2.COLOR_YUV2BGR_I420), (410, 410))
    upright = cv2.copyMakeBorder(enlarged, 115, 115, 35, 35, cv2.BORDER_REPLICATE)
    planar = cv2.cvtColor(cv2.rotate(upright, cv2.ROTATE_90_COUNTERCLOCKWISE), cv2.COLOR_BGR2YUV_I420)
    nv21 = np.vstack([planar[:480], planar[480:].reshape(2, -1)[::-1].T.reshape(240, 640)])
    detector = cv2.FaceDetectorYN.create(yunet, "", (120, 160), 0.5)
    recognizer = cv2.FaceRecognizerSF.create(sface, "")

    def frame() -> object:
        image = cv2.rotate(cv2.cvtColor(nv21, cv2.COLOR_YUV2BGR_NV21), cv2.ROTATE_90_CLOCKWISE)
        face = detector.detect(cv2.resize(image, (120, 160), interpolation=cv2.INTER_AREA))[1][0]
        feature = recognizer.feature(recognizer.alignCrop(image, 4 * face))
        return recognizer.match(feature, feature)

    return {"OpenCV YuNet and SFace": frame}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("facerec")
    parser.add_argument("job", choices=("gallery", "frame"))
    parser.add_argument("models", nargs="*")
    args = parser.parse_args()
    stage, rivals = (
        ("gallery_100k", faiss_indexes())
        if args.job == "gallery"
        else ("frame_cold", opencv_pipeline(*args.models))
    )
    times: dict[str, list[float]] = {name: [] for name in ("facerec", *rivals)}
    for _ in range(5):
        times["facerec"].append(facerec_ms(f"{args.facerec} bench --only {stage}", 20))
        for name, run in rivals.items():
            for _ in range(20):
                start = time.perf_counter()
                run()
                times[name].append(1e3 * (time.perf_counter() - start))
    for name, values in times.items():
        ms = statistics.median(values)
        print(f"{name:<24}{ms:>8.2f} ms   {ms / statistics.median(times['facerec']):.1f} times facerec's")


if __name__ == "__main__":
    main()
