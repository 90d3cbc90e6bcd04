"""From final hidden states to probabilities."""

from typing import Any

import torch
from torch import Tensor

from .matmul import linear

#: Float32 logits exist for only this many (row, token) pairs at a time.
_GPU_CHUNK = 2**27
#: With fewer rows, a CPU would spend its time reading the embedding.
_CPU_ROWS = 128


def log_distribution(hidden: Tensor, embedding: Tensor, temperature: Tensor | float, banned: Tensor | None) -> Tensor:
    """The sampler and the learner both use this, so they describe the same distribution."""
    # Logits rounded to bfloat16 would move a probability by several percent.
    logits = torch.mm(hidden, embedding.T, out_dtype=torch.float32) if hidden.is_cuda else linear(hidden, embedding)
    logits = logits.float()
    if isinstance(temperature, Tensor) or temperature != 1:
        logits /= temperature
    if banned is not None:
        logits.index_fill_(1, banned, -torch.inf)
    return logits.log_softmax(-1)


def token_logprobs(
    hidden: Tensor, embedding: Tensor, *, targets: Tensor, temperature: float, banned: Tensor | None
) -> Tensor:
    learning = torch.is_grad_enabled() and (hidden.requires_grad or embedding.requires_grad)
    logprobs: Tensor = _TokenLogprobs.apply(hidden, embedding, targets, temperature, banned, learning)  # type: ignore[no-untyped-call]
    return logprobs


class _TokenLogprobs(torch.autograd.Function):
    """Keeps only `probabilities - one_hot`, in the compute type, so its backward pass is two matrix products."""

    @staticmethod
    def forward(
        context: Any,
        hidden: Tensor,
        embedding: Tensor,
        targets: Tensor,
        temperature: float,
        banned: Tensor | None,
        learning: bool,
    ) -> Tensor:
        excess = hidden.new_empty(len(hidden) if learning else 0, len(embedding))
        size = max(1, _GPU_CHUNK // len(embedding)) if hidden.is_cuda else _CPU_ROWS
        picked = []
        for start in range(0, len(hidden), size):
            rows = slice(start, start + size)
            distribution = log_distribution(hidden[rows], embedding, temperature, banned)
            picked.append(distribution.gather(1, targets[rows, None]))
            if learning:
                torch.exp(distribution, out=excess[rows])
                excess[rows].scatter_(1, targets[rows, None], picked[-1].expm1().to(excess.dtype))
        context.save_for_backward(hidden, embedding, excess)
        context.temperature = temperature
        return torch.cat([column[:, 0] for column in picked])

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        hidden, embedding, excess = context.saved_tensors
        scale = (gradient / -context.temperature)[:, None]
        for_hidden = (linear(excess, embedding.T) * scale).to(hidden.dtype)
        for_embedding = linear(excess.T, (hidden * scale).to(hidden.dtype).T) if context.needs_input_grad[1] else None
        return for_hidden, for_embedding, None, None, None, None


def draw(distribution: Tensor, uniforms: Tensor, greedy: Tensor) -> Tensor:
    """A token for each row, by inverting its cumulative distribution at the row's own random number."""
    cumulative = distribution.exp().cumsum(-1)
    drawn = torch.searchsorted(cumulative, uniforms[:, None] * cumulative[:, -1:], right=True)
    drawn = drawn.clamp_(max=distribution.shape[1] - 1)
    # Rounding in the sum can land on a banned token.
    impossible = distribution.gather(1, drawn)[:, 0] == -torch.inf
    return torch.where(greedy | impossible, distribution.argmax(-1), drawn[:, 0])
