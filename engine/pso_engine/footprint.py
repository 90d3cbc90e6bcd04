"""How large a learner's pass may be, and how much of it must be recomputed to fit."""

import math

import torch
from torch.distributed.tensor import DTensor

from . import ranks
from .contract import Training
from .network import Network

_GPU_TOKENS, _CPU_TOKENS = 16_384, 3072
#: Left for logits, a weight's gradient, the tower, the sampler's kept cache and the CUDA runtime.
_GPU_RESERVE = 7 * 2**30
#: A host's memory is shared, so activations get only a multiple of the weights' size there.
_CPU_ROOM_PER_WEIGHT_BYTE, _LEAST_CPU_ROOM = 2.5, 2**28


class Footprint:
    """Made once the weights and the optimizer are in place. Free memory is not consulted, so that runs repeat."""

    def __init__(self, network: Network, settings: Training) -> None:
        config, placement = network.folder.text_config, network.placement
        self._layers: int = config.num_hidden_layers
        self._forced = settings.get("gradientCheckpointing")
        width = placement.dtype.itemsize
        self._layer_bytes: int = width * (2 * config.intermediate_size + 7 * config.hidden_size)
        # The head's probabilities, each layer's input, and the wide tensors of one layer's backward pass.
        widths = config.vocab_size + self._layers * config.hidden_size + 6 * config.intermediate_size
        self._other_bytes: int = width * widths
        self._room = _gpu_room(network) if placement.cuda else _cpu_room(network)
        fitting = self._room // (self._other_bytes + (0 if self._forced else self._layers * self._layer_bytes))
        default = min(_GPU_TOKENS, max(fitting, 5120)) if placement.cuda else _CPU_TOKENS
        self.tokens = min(ranks.gather(settings.get("microBatchTokens", default)))
        #: Groups are put together only up to this size, beyond which layers would run twice.
        self.merged_tokens = min(ranks.gather(settings.get("microBatchTokens", max(1, min(default, fitting)))))

    def recomputed_layers(self, tokens: int) -> int:
        if self._forced is not None:
            return self._layers if self._forced else 0
        kept = math.floor((self._room / tokens - self._other_bytes) / self._layer_bytes)
        return self._layers - min(max(kept, 0), self._layers)


def _cpu_room(network: Network) -> int:
    weights = sum(ranks.local(weight).nbytes for weight in network.parameters())
    return max(_LEAST_CPU_ROOM, int(_CPU_ROOM_PER_WEIGHT_BYTE * weights))


def _gpu_room(network: Network) -> int:
    device = network.placement.device
    gradients = 4 * sum(ranks.local(weight).numel() for weight in network.trained().values())
    total: int = torch.cuda.get_device_properties(device).total_memory
    return total - torch.cuda.memory_allocated(device) - gradients - _gathered_bytes(network) - _GPU_RESERVE


def _gathered_bytes(network: Network) -> int:
    """What a rank holds whole during a pass: everything outside the layers, and two layers."""

    def held(module: torch.nn.Module) -> int:
        # A trained weight has a gradient beside it, and a float32 copy of that while the ranks sum it.
        sharded = [weight for weight in module.parameters() if isinstance(weight, DTensor)]
        return sum(weight.numel() * (8 if weight.requires_grad else 2) for weight in sharded)

    return held(network) - held(network.decoder.layers) + 2 * held(network.decoder.layers[0])
