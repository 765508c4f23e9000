"""`facerec-train embedder`."""

import math
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np

from .. import photos
from ..cluster import Cluster
from ..embedder import age_model, age_table
from ..embedder.foreign import ForeignNetwork, Preprocessing
from ..embedder.networks import BACKBONES
from ..embedder.people import People
from ..embedder.tasks import DistilTask, EmbedderTask, Objective, PaperTask
from ..embedder.teacher import Teacher
from ..errors import InputError
from ..loop import Plan
from . import training, values

# `steps` follows from the epochs. The limits on the gradient only stop a run from blowing up.
PAPER = (21, Plan(0, 512, 0.05, "sgd", max_gradient=1000), Objective("oe", 0.01))
DISTIL = (148, Plan(0, 768, 4e-3, "muon", max_gradient=1000), Objective("oe", 0.05))


def register(add_command: values.AddCommand) -> None:
    parser = add_command("embedder", help="train an OE-CNN on a folder of people")
    parser.set_defaults(run=run)
    add = parser.add_argument
    add("folder", type=Path, metavar="PEOPLE", help="holds a folder of photos for each person")
    add("--backbone", choices=list(BACKBONES), default="mobile")
    add("--loss", choices=["oe", "a-softmax", "softmax"], default="oe", help="only oe needs ages")
    add("--epochs", type=values.positive, metavar="N", help="21, or 148 with a teacher")
    add("--age-weight", type=values.positive, metavar="LAMBDA", help="0.01, or 0.05 with a teacher")
    add("--blend", type=values.not_negative, metavar="PARTS", help="of cos to one of psi (5)")
    add("--ages", type=Path, metavar="CSV", help="a table of photos and their ages")
    _add_network(parser, "age", "--age-model", "gives an age to each photo that has none")
    _add_network(parser, "teacher", "--teacher", "an embedder to distil, in place of the paper's recipe")
    training.add_photo_options(parser)
    training.add_options(parser)


def _add_network(parser: ArgumentParser, name: str, option: str, purpose: str) -> None:
    add = parser.add_argument_group(option, "Its input is (byte - MEAN) / SCALE.").add_argument
    add(option, dest=f"{name}_file", type=Path, metavar="ONNX", help=purpose)
    for part, parse in (("mean", values.number), ("scale", values.positive)):
        kind = values.per_channel(parse)
        add(f"--{name}-{part}", type=kind, default=(127.5,), metavar=part.upper(), help="127.5")
    add(f"--{name}-channels", choices=["rgb", "bgr"], default="rgb")
    add(f"--{name}-crop", type=values.window, metavar="X,Y,W,H", help="what it sees of the crop")


def _network(options: Namespace, name: str) -> ForeignNetwork | None:
    file, mean, scale, channels, crop = (
        getattr(options, f"{name}_{part}") for part in ("file", "mean", "scale", "channels", "crop")
    )
    preprocessing = Preprocessing(mean, scale, channels == "bgr", crop)
    return ForeignNetwork(file, preprocessing) if file else None


def run(options: Namespace) -> None:
    if options.epochs and options.steps:
        raise InputError("give --epochs or --steps, not both")
    if options.teacher_file and options.loss == "softmax":
        raise InputError("--loss softmax learns its own class weights, so it takes no --teacher")
    epochs, plan, objective = DISTIL if options.teacher_file else PAPER
    given = {name: getattr(options, name) for name in ("loss", "age_weight", "blend")}
    objective = replace(objective, **{name: v for name, v in given.items() if v is not None})

    with training.start(options) as cluster:
        teacher = _network(options, "teacher")
        with cluster.in_turns():
            people = _people(options)
        plan = training.plan(options, plan)
        samples = (options.epochs or epochs) * len(people.identities)
        plan = replace(plan, steps=options.steps or math.ceil(samples / plan.batch))
        task = _task(options, people, objective, teacher, cluster)
        if cluster.leads:
            aged = np.isfinite(people.ages).sum()
            summary = f"{len(people.identities)} photos of {people.count} people, {aged} with an age"
            print(summary, file=sys.stderr)
        training.train(task, plan, options, cluster)
    if cluster.leads:
        training.publish(task, "embedder", people.crops.save_sample, options)


def _people(options: Namespace) -> People:
    # The table and the model are read first: a mistake in either should not wait for the aligning.
    listed = {}
    if options.ages:
        names = [path.relative_to(options.folder) for path in photos.find(options.folder)]
        listed = age_table.read(options.ages, options.folder, names)
    model = _network(options, "age")
    people = People.of(training.load_crops(options))
    labels = zip(people.crops.names, people.ages, strict=True)
    ages = np.array([listed.get(name, age) for name, age in labels], np.float32)
    if model and np.isnan(ages).any():
        guessed = age_model.label(people.crops, model, training.cache_folder(options))
        ages = np.where(np.isnan(ages), guessed, ages)
    if options.loss == "oe" and np.isnan(ages).all():
        raise InputError("no photo has an age: give --ages or --age-model, or --loss a-softmax")
    return replace(people, ages=ages)


def _task(
    options: Namespace, people: People, objective: Objective, teacher: ForeignNetwork | None, cluster: Cluster
) -> EmbedderTask:
    net = BACKBONES[options.backbone]()
    if teacher:
        return DistilTask(net, people, objective, options.seed, Teacher(teacher, cluster.device), cluster)
    if nameless := people.first_nameless():
        raise InputError(f"{nameless}: not in a person's folder; only a --teacher can use it")
    if people.count < 2:
        raise InputError(f"{options.folder}: needs a folder for each of at least two people")
    return PaperTask(net, people, objective, options.seed)
