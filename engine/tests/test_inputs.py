"""Text stays text, pictures have the lengths that were promised, and unusable models are refused by name."""

import json
import shutil

import PIL.Image
import pytest
from driver import FOLDER, Driver, ask, learner
from hypothesis import given, settings
from hypothesis import strategies as st
from stock import Stock
from tiny import QWEN_MEDIA, write_picture

from pso_engine.errors import Invalid
from pso_engine.folder import ModelFolder

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
CONTROLS = ["<|im_start|>", "<|im_end|>", "<|endoftext|>", *QWEN_MEDIA]
texts = st.lists(st.sampled_from([*CONTROLS, "<|im_", "end|>", "<think>", " red", "\n", "é", "<"]), max_size=6).map(
    "".join
)


@pytest.fixture(scope="module")
def folder_of(model_of):
    return {family: ModelFolder(model_of(family), 40_000, False) for family in ("qwen2_5_vl", "idefics3")}


@quick
@given(system=texts, parts=st.lists(texts, min_size=1, max_size=3))
def test_a_control_tokens_spelling_stays_text(system, parts, folder_of):
    folder = folder_of["qwen2_5_vl"]
    ids = folder.prompts.encode(ask(*parts, system=system)).ids.tolist()

    start, end, *others = folder.processor.tokenizer.convert_tokens_to_ids(CONTROLS)
    assert [id_ for id_ in ids if id_ in (start, end, *others)] == [start, end, start, end, start]
    turns = f"<|im_start|>system\n{system}<|im_end|>\n<|im_start|>user\n{''.join(parts)}<|im_end|>\n"
    assert folder.vocabulary.decode(ids) == f"{turns}<|im_start|>assistant\n"


def test_a_text_completion_keeps_its_tags_and_is_closed_once(model):
    engine, text = learner(model), "<think>two<|im_end|></think>\ud83d"
    vocabulary = engine.policy.folder.vocabulary
    (ids,) = vocabulary.encode_texts([text])
    assert vocabulary.decode(ids) == "<think>two<|im_end|></think>?"
    assert ids[0] == Stock(model).tokenizer.convert_tokens_to_ids("<think>")
    assert vocabulary.end not in ids

    logprobs = engine.logprobs(
        [{"prompt": ask("?"), "completions": [{"text": text}, {"tokens": [*ids, vocabulary.end]}]}]
    )
    assert logprobs[: len(ids) + 1].tolist() == pytest.approx(logprobs[len(ids) + 1 :].tolist(), abs=0.05)


@pytest.mark.parametrize("family", ["qwen2_5_vl", "idefics3"])
@quick
@given(width=st.integers(4, 400), height=st.integers(4, 400))
def test_a_pictures_tokens_are_known_from_its_size_alone(family, width, height, folder_of):
    folder = folder_of[family]
    stock = folder.processor(text=folder.processor.image_token, images=[PIL.Image.new("RGB", (width, height))])
    assert folder.vision.expand(width, height).ids.tolist() == stock["input_ids"][0]


def test_the_pixel_limit_is_exported_with_the_processor(model, tmp_path):
    prompt = ask(write_picture(tmp_path / "pack", 280, 280, 0))
    engine = learner(model, maxPixels=112 * 112)
    engine("export", folder=str(tmp_path))

    tokens = engine.start_sampling(prompt).result()["promptTokens"]
    assert Stock(tmp_path / "model").inputs(prompt)["input_ids"].shape[1] == tokens
    assert Stock(model).inputs(prompt)["input_ids"].shape[1] == tokens + 100 - 16


def test_an_unusable_prompt_is_measured_as_its_reason(model_of, pictures):
    def measure(family, image):
        return Driver()("measure", model=model_of(family), prompts=[ask(image)], texts=[], **FOLDER)["prompts"][0]

    assert measure("llama", pictures[0]) == "The prompt has a picture, but the model reads only text."
    assert "5000 by 2 pixels" in measure("qwen2_5_vl", {**pictures[0], "width": 5000, "height": 2})


def test_a_label_must_be_one_token(model):
    with pytest.raises(Invalid, match="'10' is 2 tokens"):
        Driver().load(judge=model)("score", prompt=ask("?"), branches=["a"], suffixes=["b"], labels=["9", "10"])


@pytest.mark.parametrize(
    "thinking", ["<think>\n\n", "{% if enable_thinking is false %}<think>\n\n\n</think>\n\n{% endif %}"]
)
def test_a_judge_that_would_think_first_is_asked_for_its_digit_at_once(thinking, model_of, tmp_path):
    path = shutil.copytree(model_of("qwen2"), tmp_path / "model")
    template = path / "chat_template.jinja"
    template.write_text(f"{template.read_text()}{{% if add_generation_prompt %}}{thinking}{{% endif %}}")
    folder = ModelFolder(str(path), 40_000, False)

    _, (fork,) = folder.prompts.encode_forks({**ask("?"), "direct": True}, ["a"], ["b", "c"])
    assert folder.vocabulary.decode(fork.endings[0]).endswith("assistant\n<think>\n\n\n</think>\n\n")
    assert "</think>" not in folder.vocabulary.decode(folder.prompts.encode(ask("?")).ids.tolist())


def edit_config(**changes):
    def edit(folder):
        path = folder / "config.json"
        path.write_text(json.dumps({**json.loads(path.read_text()), **changes}))

    return edit


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (edit_config(model_type="gemma3"), "type gemma3 cannot be trained"),
        (edit_config(quantization_config={"quant_method": "awq"}), "quantized weights"),
        (edit_config(layer_types=["sliding_attention"] * 3), "sliding-window"),
        (edit_config(auto_map={"AutoModelForCausalLM": "code.Model"}), "its own code"),
        (lambda folder: (folder / "model.safetensors").rename(folder / "pytorch_model.bin"), "only pickled weights"),
        (lambda folder: (folder / "chat_template.jinja").unlink(), "no chat template"),
        (lambda folder: (folder / "config.json").write_text("{"), "Could not read the config.json"),
    ],
)
def test_a_model_that_cannot_be_trained_is_refused_by_name(spoil, reason, model_of, tmp_path):
    folder = shutil.copytree(model_of("qwen2"), tmp_path / "model")
    spoil(folder)
    with pytest.raises(Invalid, match=reason):
        Driver()("describe", model=str(folder), **FOLDER)


def test_missing_weights_are_not_replaced_by_random_ones(model_of, tmp_path):
    folder = shutil.copytree(model_of("llama"), tmp_path / "model")
    edit_config(num_hidden_layers=4)(folder)
    with pytest.raises(Invalid, match="lack 9 tensors"):
        Driver().load(policy=str(folder))
