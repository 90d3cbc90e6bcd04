"""The one module that every forward pass goes through."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from .folder import ModelFolder
from .layers import Block, Linear, Rotation, normalize
from .packing import Inputs, Pack
from .pictures import Pictures
from .placement import Integers, Placement
from .pulse import pulse

#: From the final hidden states of the wanted rows and the output embedding.
type Readout = Callable[[Tensor, Tensor], Tensor]


class Network(nn.Module):
    """A stock model's weights, run over packed tokens. `stock` keeps its names, but not its own forward pass."""

    def __init__(self, stock: Any, folder: ModelFolder, placement: Placement, pictures: Pictures | None) -> None:
        super().__init__()
        self.stock = stock
        self.folder, self.placement, self.pictures = folder, placement, pictures
        self.banned = placement.tensor(np.array(sorted(folder.vocabulary.banned), dtype=np.int64))
        self.trains_tower = False

    @property
    def decoder(self) -> Any:
        return _decoder(self.stock, self.folder)

    @property
    def tower(self) -> list[nn.Module]:
        """The vision tower and its projector."""
        return [getattr(self.stock.model, name) for name in self.folder.vision.tower] if self.folder.vision else []

    def trained(self) -> dict[str, nn.Parameter]:
        return {name: weight for name, weight in self.stock.named_parameters() if weight.requires_grad}

    def weights_changed(self) -> None:
        if self.pictures and self.trains_tower:
            self.pictures.forget_features()

    def inputs(self, pack: Pack, wanted: Integers) -> Inputs:
        image_token = self.folder.processor.image_token_id if self.folder.vision else None
        return pack.inputs(wanted, image_token, len(self.decoder.layers) - 1, self.placement)

    def forward(self, inputs: Inputs, readout: Readout, recomputed_layers: int = 0) -> Tensor:
        """The first `recomputed_layers` keep no activations, and run again in the backward pass."""
        decoder = self.decoder
        hidden = decoder.embed_tokens(inputs.ids)
        levels = self._features(inputs)
        if levels:
            hidden = hidden.index_copy(0, inputs.image_rows, levels.pop(0))
        rotate = self._rotation(hidden, inputs.positions)
        last = len(decoder.layers) - 1
        for index, block in enumerate(decoder.layers):
            arguments = (hidden, rotate, inputs.attend, inputs.wanted if index == last else None)
            recompute = index < recomputed_layers
            hidden = checkpoint(block, *arguments, use_reentrant=False) if recompute else block(*arguments)
            # No picture's row is ever wanted, so the last layer's level would change nothing.
            if levels and index < last:
                hidden = hidden.index_add(0, inputs.image_rows, levels.pop(0))
        pulse.beat()
        return readout(normalize(hidden, decoder.norm), self.stock.lm_head.weight)

    def _features(self, inputs: Inputs) -> list[Tensor]:
        if self.pictures is None or not inputs.images:
            return []
        learning = self.trains_tower and torch.is_grad_enabled()
        return list(self.pictures.features(self.stock.model, inputs.images, learning=learning))

    def _rotation(self, hidden: Tensor, positions: Tensor) -> Rotation:
        spatial = self.folder.vision is not None and self.folder.vision.spatial_positions
        cos, sin = self.decoder.rotary_emb(hidden, positions[:, None] if spatial else positions[:1])
        return Rotation(cos[0], sin[0])


def read_network(folder: ModelFolder, placement: Placement, *, deterministic: bool) -> Network:
    """With every weight frozen."""
    return make_network(folder.read_model(placement), folder, placement, deterministic=deterministic)


def make_network(stock: Any, folder: ModelFolder, placement: Placement, *, deterministic: bool) -> Network:
    for module in list(stock.model.modules()):
        for name, child in module.named_children():
            if isinstance(child, nn.Linear):
                setattr(module, name, Linear(child))
    decoder = _decoder(stock, folder)
    decoder.layers = nn.ModuleList(Block(layer, index) for index, layer in enumerate(decoder.layers))
    if folder.vision is None:
        return Network(stock, folder, placement, None)
    folder.vision.prepare(stock.model, placement)
    return Network(stock, folder, placement, Pictures(folder.vision, placement, alone=deterministic))


def _decoder(stock: Any, folder: ModelFolder) -> Any:
    return getattr(stock.model, folder.vision.decoder) if folder.vision else stock.model
