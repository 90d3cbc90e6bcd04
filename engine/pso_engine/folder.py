"""A Hugging Face model folder: what can be known without its weights, and reading and making those."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from .contract import DescribeReply
from .errors import Invalid, is_passing
from .families import TEXT_FAMILIES, VISION_FAMILIES, VisionFamily
from .placement import Placement
from .prompts import Prompts
from .vocabulary import Turn, Vocabulary


class ModelFolder:
    def __init__(self, path: str, max_pixels: int, trust_remote_code: bool) -> None:
        self.path = Path(path)
        self.config = _read_config(self.path)
        self.text_config = self.config.get_text_config()
        _check_weights(self.path)
        family = VISION_FAMILIES.get(self.config.model_type)
        reader = transformers.AutoProcessor if family else transformers.AutoTokenizer
        with _reading(self.path, "tokenizer or processor"):
            self.processor = reader.from_pretrained(path, trust_remote_code=trust_remote_code, local_files_only=True)
            self.generation = _read_generation(self.path, self.config)
        self.vision: VisionFamily | None = family(self.processor) if family else None
        if self.vision:
            self.vision.limit(max_pixels)
        self.context_tokens: int = self.text_config.max_position_embeddings
        self.vocabulary = Vocabulary(self.processor, self.config, self.generation)
        self.prompts = Prompts(self.vocabulary, self.vision)

    def describe(self) -> DescribeReply:
        return {
            "contextTokens": self.context_tokens,
            "imageGrid": self.vision.grid if self.vision else 1,
            "promptEnding": self.vocabulary.render(Turn(None, ("?",))).rpartition("?")[2],
        }

    def check_length(self, tokens: int) -> None:
        if tokens > self.context_tokens:
            raise Invalid(f"A sequence of {tokens} tokens is longer than the model's limit of {self.context_tokens}.")

    def read_model(self, placement: Placement | None) -> Any:
        """Without a placement the weights stay in their files, which are mapped into memory."""
        with _reading(self.path, "weights"):
            model, report = _model_class(self.config).from_pretrained(
                self.path,
                dtype=placement.dtype if placement else "auto",
                device_map=placement.device if placement and placement.cuda else None,
                use_safetensors=True,
                local_files_only=True,
                trust_remote_code=False,
                output_loading_info=True,
            )
        if missing := sorted(report["missing_keys"]):
            raise Invalid(f"The weights in {self.path} lack {len(missing)} tensors, such as {missing[0]}.")
        return model.requires_grad_(False)


def initialize(path: str, seed: int) -> None:
    config = _read_config(Path(path))
    torch.manual_seed(seed)
    model = _model_class(config).from_config(config, dtype=config.dtype or torch.float32)
    model.generation_config = _read_generation(Path(path), config)
    model.save_pretrained(path)


@contextmanager
def _reading(path: Path, what: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        if is_passing(error):
            raise
        raise Invalid(f"Could not read the {what} in {path}: {str(error).splitlines()[0]}") from error


def _model_class(config: Any) -> Any:
    vision = config.model_type in VISION_FAMILIES
    return transformers.AutoModelForImageTextToText if vision else transformers.AutoModelForCausalLM


def _read_config(path: Path) -> Any:
    if not (path / "config.json").is_file():
        raise Invalid(f"{path} is not a model folder: it has no config.json.")
    with _reading(path, "config.json"):
        family = transformers.PreTrainedConfig.get_config_dict(path)[0].get("model_type")
        if family not in (supported := [*VISION_FAMILIES, *TEXT_FAMILIES]):
            raise Invalid(f"Models of type {family} cannot be trained. The supported types are {', '.join(supported)}.")
        config = transformers.AutoConfig.from_pretrained(path, trust_remote_code=False)
    if feature := _unsupported_feature(config):
        raise Invalid(f"This {family} model cannot be trained, because it has {feature}.")
    return config


def _unsupported_feature(config: Any) -> str | None:
    text = config.get_text_config()
    if getattr(config, "quantization_config", None):
        return "quantized weights"
    if any(name.startswith("AutoModel") for name in getattr(config, "auto_map", {})):
        return "layers defined by its own code"
    if config.model_type == "idefics3" and text.model_type not in TEXT_FAMILIES:
        return f"a decoder of type {text.model_type}"
    if "sliding_attention" in (getattr(text, "layer_types", None) or []):
        return "sliding-window attention"
    if (rope := text.rope_parameters["rope_type"]) in ("dynamic", "longrope"):
        return f"{rope} rotary scaling"
    return None if text.hidden_act == "silu" else f"the {text.hidden_act} activation"


def _check_weights(path: Path) -> None:
    if any(path.glob("*.safetensors")):
        return
    if any(path.glob("*.bin")) or any(path.glob("*.pt*")):
        raise Invalid(f"{path} has only pickled weights, which can run code when read. Convert them to safetensors.")
    raise Invalid(f"{path} has no weights: no .safetensors file is in it.")


def _read_generation(path: Path, config: Any) -> Any:
    if (path / "generation_config.json").is_file():
        return transformers.GenerationConfig.from_pretrained(path)
    return transformers.GenerationConfig.from_model_config(config)
