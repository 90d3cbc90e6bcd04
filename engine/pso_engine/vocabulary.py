"""Text to token ids and back, with the model's chat template. Users' text never becomes a control token."""

import re
import secrets
from typing import Any, NamedTuple

from jinja2 import TemplateError
from tokenizers import Tokenizer

from .errors import Invalid

#: A user turn: its texts, with None for each picture.
type Parts = tuple[str | None, ...]

#: Put inside a control token's spelling, it hides that spelling until the template's own tokens have been found.
_BREAK = secrets.token_hex(16)
_MEDIA = ("image_token_id", "video_token_id", "vision_token_id", "vision_start_token_id", "vision_end_token_id")


class Turn(NamedTuple):
    system: str | None
    parts: Parts
    direct: bool = False


class Vocabulary:
    def __init__(self, processor: Any, config: Any, generation: Any) -> None:
        tokenizer = getattr(processor, "tokenizer", processor)
        self._takes_parts = tokenizer is not processor
        self._renderer = tokenizer
        self._template = processor.chat_template or tokenizer.chat_template
        if not self._template:
            raise Invalid(f"{config.name_or_path} has no chat template. Use the model's instruction-tuned variant.")

        self._backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._backend.no_truncation()
        self._backend.no_padding()
        added = self._backend.get_added_tokens_decoder()
        media: set[int] = {getattr(config, name, -1) for name in _MEDIA} & added.keys()
        self._controls = {token.content: id_ for id_, token in added.items() if token.special or id_ in media}
        self._backend.add_special_tokens([added[id_].content for id_ in media if not added[id_].special])
        spellings = "|".join(map(re.escape, sorted(self._controls, key=len, reverse=True))) or "(?!)"
        self._control = re.compile(f"({spellings})")
        self._control_start = re.compile(f"(?={spellings})(.)", re.DOTALL)

        text_config = config.get_text_config()
        self.size: int = text_config.vocab_size
        known = max(self._backend.get_vocab().values()) + 1
        #: Never sampled: media placeholders, and the rows that only pad the embedding.
        self.banned = frozenset({id_ for id_ in media if id_ < self.size} | {*range(known, self.size)})
        self.end: int = self._closing_token(tokenizer.eos_token_id, config.name_or_path)
        declared = (generation.eos_token_id, text_config.eos_token_id, tokenizer.eos_token_id)
        self.stops = frozenset({self.end}.union(*(_as_set(ids) for ids in declared)))

    def render(self, turn: Turn) -> str:
        """The chat template's text, for `encode`."""
        messages = [self._message("system", (turn.system,))] if turn.system is not None else []
        messages.append(self._message("user", turn.parts))
        if not turn.direct:
            return self._apply(messages, add_generation_prompt=True)
        # Qwen3's template has a switch. Others open the think block whatever they are told.
        text = self._apply(messages, add_generation_prompt=True, enable_thinking=False)
        return f"{text}\n</think>\n\n" if text.rstrip().endswith("<think>") else text

    def escape(self, text: str) -> str:
        # JSON can carry half a surrogate pair, which the tokenizer refuses.
        whole = text.encode(errors="replace").decode()
        return self._control_start.sub(rf"\g<1>{_BREAK}", whole)

    def encode(self, rendered: list[str]) -> list[list[int]]:
        """Of rendered or escaped texts."""
        self._backend.encode_special_tokens = False
        encodings = self._backend.encode_batch_fast(rendered, add_special_tokens=False)
        return [
            self._encode_escaped(text) if _BREAK in text else encoding.ids
            for text, encoding in zip(rendered, encodings, strict=True)
        ]

    def encode_texts(self, texts: list[str]) -> list[list[int]]:
        return self.encode([self.escape(text) for text in texts])

    def decode(self, ids: list[int]) -> str:
        return str(self._backend.decode(ids, skip_special_tokens=False))

    def _encode_escaped(self, rendered: str) -> list[int]:
        self._backend.encode_special_tokens = True
        ids: list[int] = []
        for index, piece in enumerate(self._control.split(rendered)):
            if index % 2:
                ids.append(self._controls[piece])
            else:
                ids += self._backend.encode(piece.replace(_BREAK, ""), add_special_tokens=False).ids
        return ids

    def _message(self, role: str, turn: Parts) -> dict[str, Any]:
        if not self._takes_parts:
            return {"role": role, "content": self.escape("".join(text or "" for text in turn))}
        parts = [{"type": "image"} if text is None else {"type": "text", "text": self.escape(text)} for text in turn]
        return {"role": role, "content": parts}

    def _apply(self, messages: list[dict[str, Any]], **options: bool) -> str:
        template = self._template if isinstance(self._template, str) else self._template["default"]
        try:
            return str(self._renderer.apply_chat_template(messages, chat_template=template, tokenize=False, **options))
        except TemplateError as error:
            raise Invalid(f"The model's chat template refused the prompt: {error}") from error

    def _closing_token(self, declared: int | None, model: str) -> int:
        """What the template ends an answer with, which is not always the tokenizer's end-of-text."""
        exchange = [self._message("user", ("?",)), self._message("assistant", (_BREAK,))]
        closing = self._control.search(self._apply(exchange, add_generation_prompt=False).partition(_BREAK)[2])
        end = self._controls[closing[0]] if closing else declared
        if end is None:
            raise Invalid(f"{model} has no end token: set eos_token in its tokenizer_config.json.")
        return end


def _as_set(ids: int | list[int] | None) -> set[int]:
    return {ids} if isinstance(ids, int) else set(ids or [])
