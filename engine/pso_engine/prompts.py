"""Prompts as the decoder takes them: token ids and rotary positions, with each picture expanded."""

import secrets
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, cast

import numpy as np

from .contract import Image, Prompt
from .errors import Invalid
from .families import Expansion, VisionFamily, in_a_row
from .placement import Integers
from .vocabulary import Turn, Vocabulary

type Sizes = tuple[tuple[int, int], ...]

_BRANCH = secrets.token_hex(16)


@dataclass(frozen=True)
class Encoded:
    ids: Integers
    positions: Integers
    images: list[Image]

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def next_position(self) -> int:
        return int(self.positions.max()) + 1


@dataclass(frozen=True)
class Fork:
    """Tokens that follow a prompt, and the endings that follow those."""

    shared: list[int]
    endings: list[list[int]]


class Prompts:
    def __init__(self, vocabulary: Vocabulary, vision: VisionFamily | None) -> None:
        self._vocabulary = vocabulary
        self._vision = vision
        self._encode = lru_cache(2048)(self._encode_anew)
        self._render = lru_cache(256)(vocabulary.render)
        self._expansion = lru_cache(1024)(self._expand_picture)

    def encode(self, prompt: Prompt) -> Encoded:
        turn, images = self._split(prompt)
        return Encoded(*self._encode(turn, _sizes(images)), images)

    def unexpanded(self, prompt: Prompt) -> list[int]:
        """With one placeholder for each picture."""
        return self._vocabulary.encode([self._render(self._split(prompt)[0])])[0]

    def encode_forks(self, prompt: Prompt, branches: list[str], suffixes: list[str]) -> tuple[Encoded, list[Fork]]:
        """Each whole turn is tokenized and then cut where turns part, since a token may straddle a joint."""
        frames = []
        for suffix in suffixes:
            turn, images = self._split({**prompt, "user": [*prompt["user"], {"text": _BRANCH + suffix}]})
            frames.append(self._render(turn))
        escaped = map(self._vocabulary.escape, branches)
        turns = self._vocabulary.encode([frame.replace(_BRANCH, branch) for branch in escaped for frame in frames])
        trunk = _fork(turns)
        forks = [_fork(trunk.endings[start : start + len(frames)]) for start in range(0, len(turns), len(frames))]
        return Encoded(*self._expand(trunk.shared, _sizes(images)), images), forks

    def _split(self, prompt: Prompt) -> tuple[Turn, list[Image]]:
        turn: list[str | None] = []
        images: list[Image] = []
        for part in cast("list[dict[str, Any]]", prompt["user"]):
            if "image" in part:
                images.append(part["image"])
                turn.append(None)
            elif turn and turn[-1] is not None:
                turn[-1] += part["text"]
            else:
                turn.append(part["text"])
        if images and self._vision is None:
            raise Invalid("The prompt has a picture, but the model reads only text.")
        return Turn(prompt.get("system"), tuple(turn), prompt.get("direct", False)), images

    def _encode_anew(self, turn: Turn, sizes: Sizes) -> tuple[Integers, Integers]:
        return self._expand(self._vocabulary.encode([self._vocabulary.render(turn)])[0], sizes)

    def _expand(self, tokens: list[int], sizes: Sizes) -> tuple[Integers, Integers]:
        ids = np.array(tokens, dtype=np.int64)
        if self._vision is None or not sizes:
            return ids, in_a_row(len(ids))
        marks = np.flatnonzero(ids == self._vision.processor.image_token_id).tolist()
        if len(marks) != len(sizes):
            raise Invalid(f"The model's chat template wrote {len(marks)} placeholders for {len(sizes)} pictures.")
        pieces, done = [], 0
        for mark, size in zip(marks, sizes, strict=True):
            pieces += [Expansion(ids[done:mark], in_a_row(mark - done)), self._expansion(self._vision, *size)]
            done = mark + 1
        pieces.append(Expansion(ids[done:], in_a_row(len(ids) - done)))
        starts = np.cumsum([0] + [piece.positions.max(initial=-1) + 1 for piece in pieces[:-1]])
        positions = [piece.positions + start for piece, start in zip(pieces, starts, strict=True)]
        return np.concatenate([piece.ids for piece in pieces]), np.concatenate(positions, axis=1)

    @staticmethod
    def _expand_picture(vision: VisionFamily, width: int, height: int) -> Expansion:
        try:
            return vision.expand(width, height)
        except (ValueError, ZeroDivisionError) as error:
            raise Invalid(f"The model cannot take a picture of {width} by {height} pixels: {error}.") from error


def _sizes(images: list[Image]) -> Sizes:
    return tuple((image["width"], image["height"]) for image in images)


def _fork(sequences: list[list[int]]) -> Fork:
    """Cuts off the longest common start that leaves each sequence a token."""
    first, last = min(sequences), max(sequences)
    limit = min(map(len, sequences)) - 1
    common = next((index for index in range(limit) if first[index] != last[index]), limit)
    return Fork(first[:common], [sequence[common:] for sequence in sequences])
