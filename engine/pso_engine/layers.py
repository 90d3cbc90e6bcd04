"""The layers that every supported decoder is made of. They hold the stock weights under the stock names."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from .attention import Attend
from .gating import gate_and_project
from .matmul import linear, product

#: The CPU takes the MLP this many rows at a time. Its wide tensors then stay in cache, and the heap reuses their room.
_CPU_ROWS = 512


class Linear(nn.Module):
    """A linear layer that can carry a LoRA adapter."""

    lora_A: nn.Parameter | None
    lora_B: nn.Parameter | None

    def __init__(self, stock: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = stock.weight, stock.bias
        self.register_parameter("lora_A", None)
        self.register_parameter("lora_B", None)
        self.scale = 0.0
        #: While decoding, a faster copy of the weight.
        self.packed: Tensor | None = None

    def adapt(self, rank: int, alpha: float, generator: torch.Generator, dtype: torch.dtype) -> None:
        outputs, inputs = self.weight.shape
        bound = inputs**-0.5
        down = torch.empty(rank, inputs).uniform_(-bound, bound, generator=generator)
        self.lora_A = nn.Parameter(down.to(self.weight.device, dtype))
        self.lora_B = nn.Parameter(self.weight.new_zeros(outputs, rank, dtype=dtype))
        self.scale = alpha / rank

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        outputs = linear(rows, self.weight, self.bias) if self.packed is None else product(rows, self.packed, self.bias)
        if self.lora_A is not None and self.lora_B is not None:
            outputs = outputs.addmm_(functional.linear(rows, self.lora_A), self.lora_B.T, alpha=self.scale)
        return outputs if inputs.dim() == 2 else outputs.unflatten(0, inputs.shape[:-1])


class Rotation:
    """Rotary position embedding, from cosines and sines of shape [tokens, size]."""

    def __init__(self, cos: Tensor, sin: Tensor) -> None:
        self._half = cos.shape[-1] // 2
        self._cos = cos[:, None]
        self._sin = torch.cat([-sin[:, : self._half], sin[:, self._half :]], dim=-1)[:, None]

    def __call__(self, heads: Tensor) -> Tensor:
        return torch.addcmul(heads * self._cos, heads.roll(self._half, -1), self._sin)


def normalize(hidden: Tensor, norm: Any) -> Tensor:
    arguments = (hidden, norm.weight.shape, norm.weight, norm.variance_epsilon)
    if hidden.is_cuda or len(hidden) <= _CPU_ROWS or not torch.is_grad_enabled():
        return functional.rms_norm(*arguments)
    # The CPU has no fused kernel, and would keep a scaled copy that is quick to make again.
    normalized: Tensor = checkpoint(functional.rms_norm, *arguments, use_reentrant=False)
    return normalized


class Block(nn.Module):
    """A decoder layer over packed tokens, [tokens, hidden]."""

    def __init__(self, stock: Any, index: int) -> None:
        super().__init__()
        self.self_attn, self.mlp = stock.self_attn, stock.mlp
        self.input_layernorm, self.post_attention_layernorm = stock.input_layernorm, stock.post_attention_layernorm
        self._index = index
        self._normalizes_heads = hasattr(stock.self_attn, "q_norm")

    def forward(self, hidden: Tensor, rotate: Rotation, attend: Attend, wanted: Tensor | None) -> Tensor:
        """With `wanted`, only those rows are finished: the others were needed for their keys and values alone."""
        attention = self.self_attn
        inputs = normalize(hidden, self.input_layernorm)
        heads = (len(hidden), -1, attention.head_dim)
        query, key = attention.q_proj(inputs).view(heads), attention.k_proj(inputs).view(heads)
        if self._normalizes_heads:
            query, key = normalize(query, attention.q_norm), normalize(key, attention.k_norm)
        mixed = attend(self._index, rotate(query), rotate(key), attention.v_proj(inputs).view(heads)).flatten(1)
        if wanted is not None:
            hidden, mixed = hidden.index_select(0, wanted), mixed.index_select(0, wanted)
        hidden = hidden + attention.o_proj(mixed)
        inputs = normalize(hidden, self.post_attention_layernorm)
        if inputs.is_cuda or len(inputs) <= _CPU_ROWS:
            return hidden + self._feed_forward(inputs)
        return hidden + torch.cat([self._feed_forward(rows) for rows in inputs.split(_CPU_ROWS)])

    def _feed_forward(self, inputs: Tensor) -> Tensor:
        return gate_and_project(self.mlp.gate_proj(inputs), self.mlp.up_proj(inputs), self.mlp.down_proj)
