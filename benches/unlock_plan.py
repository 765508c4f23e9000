#!/usr/bin/env python3
"""Write the plans that `facerec eval attempts` runs, and draw the attacks in them.

usage: unlock_plan.py FACEREC DATA_DIR OUT_DIR [--attacks N]

DATA_DIR holds orl/, pointing04/, nuaa/ and lfw/images/. Needs numpy and Pillow. It writes two plans:
  match.jsonl      owners and strangers, one frame each, for `--liveness off`
  liveness.jsonl   live turns and attacks, for the default settings
"""

import argparse
import itertools
import json
import random
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

Attempt = dict[str, object]
Shape = Callable[[np.ndarray], np.ndarray]  # a sheet's depth at each distance from the nose, in face widths
STEPS = (0, 1, 2, 3, 2, 1, 0, -1, -2, -3)  # thirds of the widest turn: the same for every sequence
CAMERA_DISTANCE = 3.0  # face widths: a phone at arm's length


@dataclass
class Portrait:
    path: Path
    points: np.ndarray  # eyes, nose, mouth corners


def attempt(group: str, enroll: list[Path], frames: list[Path]) -> Attempt:
    return {"group": group, "enroll": [str(p) for p in enroll], "frames": [str(p) for p in frames]}


def portraits(facerec: str, paths: list[Path], only_good: bool) -> Iterator[Portrait]:
    lines = subprocess.run(
        [facerec, "detect", "--json", *paths], capture_output=True, check=True, text=True
    ).stdout
    for line in map(json.loads, lines.splitlines()):
        faces = line["faces"]
        if faces and (
            not only_good or (len(faces) == 1 and not faces[0]["flaws"] and abs(faces[0]["yaw"]) < 10)
        ):
            yield Portrait(Path(line["file"]), np.array(faces[0]["points"]))


def turn(folder: Path, tilt: int, widest: int) -> list[Path]:
    """A Pointing'04 head turned to each side, as near to STEPS as its angles allow."""
    pans = (int(np.sign(step)) * min(15 * abs(step), widest) for step in STEPS)
    return [folder / f"tilt{tilt:+}_pan{pan:+}.jpg" for pan in pans]


def photographed(portrait: Portrait, shape: Shape, degrees: float) -> Image.Image:
    """The portrait on a sheet of this shape, turned about the vertical through the nose, in perspective."""
    pixels = np.asarray(Image.open(portrait.path).convert("RGB"), "f4")
    height, width = pixels.shape[:2]
    nose, unit = portrait.points[2], 2.2 * np.linalg.norm(portrait.points[1] - portrait.points[0])
    along = (np.arange(width) - nose[0]) / unit
    depth = shape(along)
    across = np.cumsum(
        np.sqrt(np.maximum(1 / unit**2 - np.gradient(depth) ** 2, 0))
    )  # paper does not stretch
    across -= np.interp(0, along, across)
    sine, cosine = np.sin(np.radians(degrees)), np.cos(np.radians(degrees))
    zoom = CAMERA_DISTANCE / (CAMERA_DISTANCE + depth * cosine + across * sine)
    seen = np.maximum.accumulate((across * cosine - depth * sine) * zoom * unit + nose[0])
    columns = np.interp(np.arange(width), seen, np.arange(width))
    rows = nose[1] + (np.arange(height)[:, None] - nose[1]) / np.interp(columns, np.arange(width), zoom)
    x, y = np.broadcast_arrays(columns.clip(0, width - 1.001), rows.clip(0, height - 1.001))
    left, top, right, down = x.astype(int), y.astype(int), (x % 1)[..., None], (y % 1)[..., None]
    upper, lower = (pixels[row, left] * (1 - right) + pixels[row, left + 1] * right for row in (top, top + 1))
    return Image.fromarray((upper * (1 - down) + lower * down).round().astype("u1"))


def sheet(kind: str, rng: random.Random) -> Shape:
    if kind == "bent":
        radius = rng.uniform(0.6, 2.0)
        return lambda along: radius * (1 - np.cos(along / radius))
    slope = np.sin(np.radians(rng.uniform(10, 40))) if kind == "folded" else 0.0
    return lambda along: slope * np.abs(along)


def spoilt(portrait: Portrait, kind: str) -> Image.Image:
    image = Image.open(portrait.path).convert("RGB")
    eye_distance = float(np.linalg.norm(portrait.points[1] - portrait.points[0]))
    if kind == "blurred":
        return image.filter(ImageFilter.GaussianBlur(eye_distance * 6 / 41))
    if kind == "over-exposed":
        return image.point(lambda level: min(4 * level, 255))
    outline = ((0, -0.3), (0.95, -0.1), (0.85, 0.8), (0, 1.4), (-0.85, 0.8), (-0.95, -0.1))
    corners = [tuple(portrait.points[2] + eye_distance * np.array(corner)) for corner in outline]
    ImageDraw.Draw(image).polygon(corners, fill=(150, 190, 220))
    return image


def match_plan(facerec: str, data: Path, out: Path) -> Iterator[Attempt]:
    orl = [[person / f"{n}.pgm" for n in range(1, 11)] for person in sorted((data / "orl").iterdir())]
    for photos in orl:
        yield from (attempt("ORL owners", photos[:3], [probe]) for probe in photos[3:])
    for owner, stranger in itertools.permutations(orl, 2):
        yield attempt("ORL strangers", owner[:3], stranger[3:])
    heads = sorted((data / "pointing04").iterdir())
    for head, (first, second) in itertools.product(heads, itertools.permutations(("series1", "series2"))):
        yield from (
            attempt("Pointing'04 owners", sitting(head / first), [probe]) for probe in sitting(head / second)
        )
    for owner_head, stranger_head in itertools.permutations(heads, 2):
        yield attempt(
            "Pointing'04 strangers", sitting(owner_head / "series1"), turn(stranger_head / "series2", 0, 45)
        )
    for first, second in itertools.permutations(sorted((data / "nuaa/live").iterdir()), 2):
        group = "NUAA owners" if first.name[:4] == second.name[:4] else "NUAA strangers"
        yield attempt(group, sorted(first.iterdir()), sorted(second.iterdir()))

    faces = list(portraits(facerec, [photos[0] for photos in orl], only_good=False))
    for kind in ("blurred", "over-exposed", "masked"):
        paths = [out / f"{kind}-{index}.png" for index in range(len(faces))]
        for face, path in zip(faces, paths, strict=True):
            spoilt(face, kind).save(path)
        yield from (attempt(f"strangers, both {kind}", [a], [b]) for a, b in itertools.permutations(paths, 2))


def sitting(folder: Path) -> list[Path]:
    return [folder / f"tilt+0_pan{pan:+}.jpg" for pan in (0, 15, -15)]


def liveness_plan(facerec: str, data: Path, out: Path, attacks: int) -> Iterator[Attempt]:
    sittings = sorted((data / "pointing04").glob("*/series?"))
    for first, second in itertools.permutations(sittings, 2):
        if first.parent == second.parent:
            for widest, tilt in itertools.product((45, 30, 15), (-15, 0, 15)):
                yield attempt(f"live turns to {widest} degrees", sitting(first), turn(second, tilt, widest))
    for prints in sorted((data / "nuaa/print").iterdir()):
        live = min((data / "nuaa/live").glob(f"{prints.name[:4]}_*"))
        yield attempt("NUAA prints", sorted(live.iterdir()), sorted(prints.iterdir()))

    # The attacker's best case: the very photo that was enrolled. No rule was tuned on these people.
    rng = random.Random(0)
    people = sorted((data / "lfw/images").iterdir())
    chosen = [min(person.iterdir()) for person in rng.sample(people, min(len(people), 3 * attacks))]
    kinds = itertools.cycle(("flat", "bent", "swapped", "folded"))
    stills = itertools.islice(
        itertools.cycle(portraits(facerec, chosen, only_good=True)), attacks * 4 // 3 + 3
    )
    for index, (still, kind) in enumerate(zip(stills, kinds, strict=False)):
        if kind == "swapped":
            yield attempt(
                "made: swapped",
                [still.path],
                [still.path, *swapped_in(still, rng.choice(sittings), out / str(index))],
            )
            continue
        shape, widest = sheet(kind, rng), rng.uniform(20, 60)
        paths = {step: out / f"{index}_{step}.jpg" for step in set(STEPS)}
        for step, path in paths.items():
            photographed(still, shape, widest * step / 3).save(path, quality=92)
        yield attempt(f"made: {kind}", [still.path], [paths[step] for step in STEPS])


def swapped_in(still: Portrait, head: Path, prefix: Path) -> Iterator[Path]:
    """Someone else's turning head, cut to the still's size and place so that the tracker carries on."""
    size = Image.open(still.path).size
    for index, source in enumerate(turn(head, 0, 45)[1:]):
        image, path = Image.open(source), prefix.with_name(f"{prefix.name}_{index}.jpg")
        left, top = (image.width - image.height) // 2, 0
        image.crop((left, top, left + image.height, image.height)).resize(size).save(path, quality=92)
        yield path


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("facerec")
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument(
        "--attacks", type=int, default=1000, help="flat, bent and swapped; a third as many are folded"
    )
    args = parser.parse_args()
    data, out = args.data.resolve(), args.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    plans = {
        "match": match_plan(args.facerec, data, out),
        "liveness": liveness_plan(args.facerec, data, out, args.attacks),
    }
    for name, plan in plans.items():
        (out / f"{name}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in plan))


if __name__ == "__main__":
    main()
