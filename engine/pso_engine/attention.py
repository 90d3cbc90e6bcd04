"""Attention over one row of packed tokens, in which a span sees itself and the spans that it continues."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from .placement import Integers, Placement

#: From a layer's number and its queries, keys and values, each [tokens, heads, size].
type Attend = Callable[[int, Tensor, Tensor, Tensor], Tensor]

#: One more kernel call costs about as much as this many wasted query-key pairs.
_CALL_COST = 20_000
#: Under this length, a second plan costs more than it saves.
_LONG_SPAN = 256


@dataclass(frozen=True)
class Span:
    start: int
    stop: int
    parent: "Span | None" = None

    def __len__(self) -> int:
        return self.stop - self.start

    def visible(self) -> Integers:
        own = np.arange(self.start, self.stop)
        return own if self.parent is None else np.concatenate([self.parent.visible(), own])


def plan_attention(spans: list[Span], placement: Placement, *, causal: bool = True) -> Attend:
    """The spans cover the row, in order."""
    filled = [span for span in spans if len(span) > 0]
    return _Ragged(filled, placement, causal) if placement.cuda else _Bucketed(filled, placement, causal)


def plan_for_outputs(spans: list[Span], wanted: Integers, last_layer: int, placement: Placement) -> Attend:
    """Causal. Of the last layer, only the `wanted` rows are sure to be right: a long prompt's others are skipped."""
    whole = plan_attention(spans, placement)
    if placement.cuda or max(map(len, spans)) < _LONG_SPAN:
        return whole
    rows = np.append(np.sort(wanted), spans[-1].stop)
    firsts = rows[np.searchsorted(rows, [span.start for span in spans])].tolist()
    tails = [
        Span(first, span.stop, Span(span.start, first, span.parent))
        for span, first in zip(spans, firsts, strict=True)
        if first < span.stop
    ]
    last = _Bucketed(tails, placement, causal=True, size=spans[-1].stop)
    return lambda layer, *tensors: (last if layer == last_layer else whole)(layer, *tensors)


class Ranges(NamedTuple):
    """Where each sequence starts among packed rows, with one more entry at the end, and the longest one's length."""

    starts: Tensor
    longest: int
    #: For keys: given these, a sequence need not end where the next starts.
    lengths: Tensor | None = None


def flash(
    query: Tensor, key: Tensor, value: Tensor, queries: Ranges, keys: Ranges, *, causal: bool
) -> tuple[Tensor, Tensor]:
    """FlashAttention over ragged sequences. Also returns the logarithm of each softmax's sum, [rows, heads]."""
    layout = (queries.starts, keys.starts, queries.longest, keys.longest)
    output, logsum, *_ = torch.ops.aten._flash_attention_forward(
        query, key, value, *layout, dropout_p=0.0, is_causal=causal, return_debug_mask=False, seqused_k=keys.lengths
    )
    return output, logsum.T


def _adjacent(lengths: list[int], placement: Placement) -> Ranges:
    return Ranges(placement.tensor(np.cumsum([0, *lengths], dtype=np.int32)), max(lengths))


class _Ragged:
    """One FlashAttention call. Its causal mask is aligned to the last key, so earlier spans are seen whole."""

    def __init__(self, spans: list[Span], placement: Placement, causal: bool) -> None:
        visible = [span.visible() for span in spans]
        queries, keys = [len(span) for span in spans], [len(rows) for rows in visible]
        self._keys = placement.tensor(np.concatenate(visible)) if keys != queries else None
        self._layout = (_adjacent(queries, placement), _adjacent(keys, placement))
        self._causal = causal

    def __call__(self, _layer: int, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        if self._keys is not None:
            key, value = key.index_select(0, self._keys), value.index_select(0, self._keys)
        return flash(query, key, value, *self._layout, causal=self._causal)[0]


class _Bucket:
    """Spans of similar size, padded to one shape."""

    def __init__(self, spans: list[Span], placement: Placement, causal: bool) -> None:
        queries, real_queries = _padded([np.arange(span.start, span.stop) for span in spans])
        keys, real_keys = _padded([span.visible() for span in spans])
        self.rows, self.real = queries.ravel(), real_queries.ravel()
        self.keys = keys.ravel()
        self._count = len(spans)
        self._causal = causal and all(span.parent is None for span in spans)
        self._mask = None
        if causal and not self._causal:
            self._mask = _additive(real_keys[:, None] & (keys[:, None] <= queries[:, :, None]), placement)
        elif not causal and not real_keys.all():
            self._mask = _additive(real_keys[:, None], placement)

    def attend(self, *tensors: Tensor) -> Tensor:
        query, key, value = (tensor.unflatten(0, (self._count, -1)).transpose(1, 2) for tensor in tensors)
        if self._count == 1 and query.requires_grad:
            # The backward kernel gives a thread to each key head of each span, which here would leave threads idle.
            key, value = (_for_each_query_head(tensor[0], query.shape[1]) for tensor in (key, value))
            query = query[0].unflatten(0, key.shape[:2])
        output = scaled_dot_product_attention(query, key, value, self._mask, is_causal=self._causal, enable_gqa=True)
        return output.reshape(self._count, -1, *output.shape[2:]).transpose(1, 2).flatten(0, 1)


class _Bucketed:
    """The CPU has no ragged kernel: a few padded calls take its place, however many spans there are."""

    def __init__(self, spans: list[Span], placement: Placement, causal: bool, size: int = 0) -> None:
        size = size or spans[-1].stop
        self._buckets = [_Bucket(similar, placement, causal) for similar in _by_size(spans)]
        rows = np.concatenate([bucket.rows for bucket in self._buckets])
        real = np.flatnonzero(np.concatenate([bucket.real for bucket in self._buckets]))
        self._queries = placement.tensor(rows)
        self._keys = placement.tensor(np.concatenate([bucket.keys for bucket in self._buckets]))
        # A row that no span covers gets some other row's output.
        restore = np.zeros(size, dtype=np.int64)
        restore[rows[real]] = real
        self._restore = placement.tensor(restore)

    def __call__(self, _layer: int, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        queries = query.index_select(0, self._queries).split([len(bucket.rows) for bucket in self._buckets])
        sizes = [len(bucket.keys) for bucket in self._buckets]
        keys, values = (tensor.index_select(0, self._keys).split(sizes) for tensor in (key, value))
        outputs = [bucket.attend(*rest) for bucket, *rest in zip(self._buckets, queries, keys, values, strict=True)]
        return torch.cat(outputs).index_select(0, self._restore)


def _for_each_query_head(heads: Tensor, query_heads: int) -> Tensor:
    """From [key heads, tokens, size] to [key heads, query heads for each, tokens, size], without a copy."""
    return heads[:, None].expand(-1, query_heads // len(heads), -1, -1)


def _by_size(spans: list[Span]) -> list[list[Span]]:
    sized = sorted(((span.parent is None, len(span), len(span.visible()), span) for span in spans), key=lambda s: s[:3])
    buckets: list[list[Span]] = []
    kind, height, width, waste = None, 0, 0, 0
    for root, queries, keys, span in reversed(sized):
        if root == kind:
            waste += height * max(width, keys) - queries * keys + len(buckets[-1]) * height * max(0, keys - width)
        if root != kind or waste > _CALL_COST:
            buckets.append([])
            kind, height, width, waste = root, queries, 0, 0
        width = max(width, keys)
        buckets[-1].append(span)
    return buckets


def _padded(rows: list[Integers]) -> tuple[Integers, np.typing.NDArray[np.bool_]]:
    """Each row filled up with its own first entry, and which entries are real."""
    lengths = np.array([len(row) for row in rows])
    real = np.arange(lengths.max()) < lengths[:, None]
    table = np.array([row[0] for row in rows])[:, None].repeat(lengths.max(), axis=1)
    table[real] = np.concatenate(rows)
    return table, real


def _additive(allowed: np.typing.NDArray[np.bool_], placement: Placement) -> Tensor:
    return torch.where(placement.tensor(allowed), 0.0, -torch.inf).to(placement.dtype)[:, None]
