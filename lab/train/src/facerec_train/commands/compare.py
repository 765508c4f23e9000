"""`facerec-train compare`."""

import tempfile
from argparse import Namespace
from pathlib import Path

from .. import crops
from ..embedder import compare
from ..embedder.people import People
from . import training, values


def register(add_command: values.AddCommand) -> None:
    parser = add_command("compare", help="compare float embedders, with 95%% intervals")
    parser.set_defaults(run=run)
    add = parser.add_argument
    add("folder", type=Path, metavar="PEOPLE", help="as for `facerec eval people`")
    add("networks", type=Path, nargs="+", metavar="NETWORK", help="ONNX, or a folder of runs")
    add("--resamples", type=values.whole(1), default=1000, metavar="N")
    training.add_photo_options(parser)


def run(options: Namespace) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        cache = options.cache or Path(scratch)
        people = People.of(crops.load(options.folder, cache, options.aligned, options.align_with))
        print(compare.table(people, options.networks, options.resamples))
