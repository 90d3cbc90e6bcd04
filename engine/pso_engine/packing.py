"""Many prompts and their continuations in one row of tokens: no padding, and each prompt once."""

from dataclasses import dataclass, field

import numpy as np
from torch import Tensor

from .attention import Attend, Span, plan_for_outputs
from .contract import Image
from .families import in_a_row
from .placement import Integers, Placement
from .prompts import Encoded


@dataclass(frozen=True)
class Inputs:
    """What a network needs for one pass."""

    ids: Tensor
    positions: Tensor
    attend: Attend
    #: The rows whose outputs are read. None: all.
    wanted: Tensor | None = None
    images: list[Image] = field(default_factory=list)
    image_rows: Tensor | None = None


@dataclass(frozen=True)
class Tip:
    """The end of some packed tokens, from which others can continue."""

    span: Span
    row: int
    next_position: int


class Pack:
    def __init__(self) -> None:
        self._ids: list[Integers] = []
        self._positions: list[Integers] = []
        self._spans: list[Span] = []
        self._images: list[Image] = []
        self._size = 0

    def begin(self, prompt: Encoded) -> Tip:
        self._images += prompt.images
        span = self._append(prompt.ids, prompt.positions, None)
        return Tip(span, span.stop - 1, prompt.next_position)

    def follow(self, tip: Tip, tokens: list[int]) -> Tip:
        if not tokens:
            return tip
        span = self._append(np.array(tokens), in_a_row(len(tokens), tip.next_position), tip.span)
        return Tip(span, span.stop - 1, tip.next_position + len(tokens))

    def inputs(self, wanted: Integers, image_token: int | None, last_layer: int, placement: Placement) -> Inputs:
        ids = np.concatenate(self._ids)
        return Inputs(
            ids=placement.tensor(ids),
            positions=placement.tensor(np.concatenate(self._positions, axis=1)),
            attend=plan_for_outputs(self._joined_spans(), wanted, last_layer, placement),
            wanted=placement.tensor(wanted),
            images=self._images,
            image_rows=placement.tensor(np.flatnonzero(ids == image_token)) if self._images else None,
        )

    def _append(self, ids: Integers, positions: Integers, parent: Span | None) -> Span:
        span = Span(self._size, self._size + len(ids), parent)
        self._ids.append(ids)
        self._positions.append(positions)
        self._spans.append(span)
        self._size = span.stop
        return span

    def _joined_spans(self) -> list[Span]:
        """A span and the first that follows it are one causal run, which the kernels do faster than two."""
        joined: list[Span] = []
        for previous, span in zip([None, *self._spans], self._spans, strict=False):
            if span.parent is not None and span.parent is previous:
                joined[-1] = Span(joined[-1].start, span.stop, joined[-1].parent)
            else:
                joined.append(span)
        return joined
