"""The optimizer's state on disk. Each rank writes its own rows, and any number of ranks can read theirs back."""

import json
import os
from collections import Counter
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from . import ranks
from .batching import batches
from .errors import Invalid
from .optimizer import Optimizer
from .pulse import pulse

_FILE_BYTES = 2**30
_FILES = "state-*.safetensors"


def save(optimizer: Optimizer, folder: Path) -> None:
    if ranks.rank() == 0:
        for stale in folder.glob(_FILES):
            stale.unlink()
    ranks.gather(None)
    state = optimizer.state()
    for index, names in enumerate(batches(state, lambda name: ranks.local(state[name]).nbytes, _FILE_BYTES)):
        path = folder / f"state-{ranks.rank():04}-{index:04}.safetensors"
        places = {name: {"firstRow": ranks.first_row(state[name]), "shape": state[name].shape} for name in names}
        rows = {name: ranks.local(state[name]).cpu().contiguous() for name in names}
        save_file(rows, path, {"steps": str(optimizer.steps), "places": json.dumps(places)})
        _sync(path)
    _sync(folder)


def restore(optimizer: Optimizer, folder: Path) -> None:
    state = optimizer.state()
    rows: Counter[str] = Counter()
    try:
        for path in sorted(folder.glob(_FILES)):
            with safe_open(path, "pt") as file:
                optimizer.steps = int(file.metadata()["steps"])
                for name, place in json.loads(file.metadata()["places"]).items():
                    if name not in state or list(state[name].shape) != place["shape"]:
                        raise Invalid(f"The checkpoint in {folder} is of another model or other settings: see {name}.")
                    rows[name] += _copy_overlap(state[name], file.get_slice(name), place["firstRow"])
            pulse.beat()
    except SafetensorError as error:
        raise Invalid(f"The checkpoint in {folder} is damaged: {error}") from error
    if missing := [name for name, tensor in state.items() if rows[name] != len(tensor)]:
        raise Invalid(f"The checkpoint in {folder} lacks {len(missing)} tensors, such as {missing[0]}.")
    optimizer.write_back()


def _copy_overlap(live: Tensor, saved: Any, first_saved: int) -> int:
    """Reads only the saved rows that are this rank's. Returns how many were saved."""
    own, first_own = ranks.local(live), ranks.first_row(live)
    saved_rows: int = saved.get_shape()[0]
    start, stop = max(first_own, first_saved), min(first_own + len(own), first_saved + saved_rows)
    if start < stop:
        own[start - first_own : stop - first_own].copy_(saved[start - first_saved : stop - first_saved])
    return saved_rows


def flush(folder: Path) -> None:
    """Makes everything under the folder survive a power cut. On a network volume, only its writer's node can."""
    for path in [*folder.rglob("*"), folder]:
        _sync(path)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
    pulse.beat()
