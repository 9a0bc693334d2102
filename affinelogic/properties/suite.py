"""A benchmark for verifiers, in the layout of VNN-COMP."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from affinelogic.errors import AffineLogicError
from affinelogic.properties import vnnlib
from affinelogic.properties.answer import Answer
from affinelogic.properties.families import FAMILIES, MAX_SIZE, MIN_SIZE
from affinelogic.properties.property import Compile, Property
from affinelogic.properties.snapping import tolerance


@dataclass(frozen=True)
class Instance:
    name: str
    family: str
    asked: Property
    answer: Answer


def instances(
    families: Sequence[str], sizes: range, count: int, seed: int, compile: Compile, progress: Callable[[str], None]
) -> Iterator[Instance]:
    """Yield pairs of instances, taking the families in turn. In each family, the sizes are spread evenly."""
    if not families or not set(families) <= FAMILIES.keys():
        raise AffineLogicError(f"choose the families from {', '.join(FAMILIES)}")
    if not sizes or sizes[0] < MIN_SIZE or sizes[-1] > MAX_SIZE:
        raise AffineLogicError(f"the sizes must run upwards, from at least {MIN_SIZE} to at most {MAX_SIZE}")
    pairs = -(-count // 2)
    for pair in range(pairs):
        step, turn = divmod(pair, len(families))
        family, steps = families[turn], len(range(turn, pairs, len(families)))
        size = sizes[round(step * (len(sizes) - 1) / max(steps - 1, 1))]
        progress(f"instance {2 * pair + 1} of {count}")
        random = Random(f"{seed} {family} {step} {size}")
        both = random.sample(FAMILIES[family](size, random, compile), 2)  # so that no name gives an answer away
        for number, made in zip(range(2 * pair, count), both, strict=False):
            yield Instance(f"{number:0{len(str(count - 1))}}_{family}_{size}", family, *made)


def write(suite: Iterator[Instance], folder: Path, timeout: int, version: vnnlib.Version) -> list[dict[str, Any]]:
    """Write a new folder, whole or not at all. Return a record of each instance."""
    try:
        if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
            raise AffineLogicError("that exists already; name a new or empty folder", folder)
        target = folder.resolve()
        with TemporaryDirectory(dir=target if target.exists() else target.parent, prefix=".affinelogic-") as scratch:
            records = _fill(suite, Path(scratch), timeout, version)
            target.mkdir(exist_ok=True)
            for part in Path(scratch).iterdir():
                part.rename(target / part.name)
    except OSError as error:
        raise AffineLogicError(f"can't write the folder: {error.strerror}", folder) from None
    return records


def _fill(suite: Iterator[Instance], folder: Path, timeout: int, version: vnnlib.Version) -> list[dict[str, Any]]:
    for name in ("onnx", "vnnlib", "answers"):
        (folder / name).mkdir()
    listed, answers, records = [], [], []
    for instance in suite:
        name, asked, status = instance.name, instance.asked, instance.answer.status
        text, model = f"vnnlib/{name}.vnnlib", f"onnx/{name}.onnx"
        vnnlib.write(
            asked, instance.answer, [folder / text, folder / model, folder / f"answers/{name}.answer"], version
        )
        listed.append(f"{model},{text},{timeout}\n")
        answers.append(f"{model},{text},{status}\n")
        sizes = {"inputs": len(asked.network.inputs), "depth": asked.network.depth, "units": asked.network.units}
        records.append(
            {"name": name, "family": instance.family, **sizes, "answer": status, "tolerance": tolerance(asked)}
        )
    (folder / "instances.csv").write_text("".join(listed), newline="\n")
    (folder / "answers/answers.csv").write_text("".join(answers), newline="\n")
    return records
