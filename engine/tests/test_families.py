"""In every family, the shared-prompt path equals the stock model's per-sequence one."""

import pytest
import torch
from driver import (
    BFLOAT16,
    CROSS_ENTROPY,
    EXACT,
    FOLDER,
    GRADIENT_TOLERANCE,
    LORA,
    TOLERANCE,
    Driver,
    ask,
    learner,
    relative_error,
)
from peft import PeftModel
from stock import Stock
from tiny import TEXT, VISION

from pso_engine import pictures

pytestmark = pytest.mark.parametrize("family", VISION + TEXT)


def stock_logprobs(stock, groups, **options):
    paths = [(group["prompt"], each["tokens"]) for group in groups for each in group["completions"]]
    return torch.cat([stock.logprobs(*path, **options) for path in paths]).detach()


def test_prompts_have_the_stock_processors_ids_and_lengths(family, model_of, groups_for):
    folder, prompts = model_of(family), [group["prompt"] for group in groups_for(family)]
    stock, engine = Stock(folder), learner(folder)
    expected = [stock.inputs(prompt)["input_ids"][0].tolist() for prompt in prompts]

    assert [engine.policy.folder.prompts.encode(prompt).ids.tolist() for prompt in prompts] == expected
    assert engine("measure", model=folder, prompts=prompts, texts=[], **FOLDER)["prompts"] == list(map(len, expected))
    described = engine("describe", model=folder, **FOLDER)
    assert described["contextTokens"] == stock.model.config.get_text_config().max_position_embeddings


def test_log_probabilities_equal_the_stock_models(family, model_of, groups_for):
    engine, groups = learner(model_of(family)), groups_for(family)
    expected = stock_logprobs(Stock(model_of(family)), groups, temperature=0.7, banned=engine.banned)
    torch.testing.assert_close(engine.logprobs(groups, 0.7), expected, atol=2 * TOLERANCE, rtol=0)


@pytest.mark.parametrize("checkpointing", [False, True])
def test_gradients_equal_the_stock_models(family, checkpointing, model_of, groups_for, monkeypatch):
    if checkpointing:
        monkeypatch.setattr(pictures, "_LEARNING_BYTES", 0)
    stock, groups = Stock(model_of(family)), groups_for(family)
    stock.backward(groups)

    engine = learner(model_of(family), training={"gradientCheckpointing": checkpointing})
    engine("accumulate", groups=groups, loss=CROSS_ENTROPY)

    assert relative_error(engine.gradients(), stock.gradients()) < GRADIENT_TOLERANCE


def test_sampled_paths_have_the_stock_models_probabilities(family, model_of, groups_for):
    stock, engine = Stock(model_of(family)), learner(model_of(family))
    prompts = [group["prompt"] for group in groups_for(family)]
    calls = [
        engine.start_sampling(prompt, count=3, temperature=0.6, maxNewTokens=4 + 3 * n)
        for n, prompt in enumerate(prompts)
    ]
    for prompt, call in zip(prompts, calls, strict=True):
        for path in call.result()["paths"]:
            expected = stock.logprobs(prompt, path["tokens"], 0.6, engine.banned).detach()
            torch.testing.assert_close(torch.tensor(path["logprobs"]), expected, atol=2 * TOLERANCE, rtol=0)


def test_scores_equal_the_stock_models_on_each_whole_turn(family, model_of, groups_for):
    stock, judge = Stock(model_of(family)), Driver().load(judge=model_of(family))
    prompt = groups_for(family)[2]["prompt"]
    # The tokenizer joins "t" and "he" across the joint.
    branches, suffixes, labels = (
        [" two and t", " two and three", "", " two and t"],
        ["he path", "\n\nScore"],
        list("019"),
    )

    scores = judge("score", prompt=prompt, branches=branches, suffixes=suffixes, labels=labels)["probabilities"]

    ids = stock.tokenizer.convert_tokens_to_ids(labels)
    turns = [{"user": prompt["user"] + ask(branch + suffix)["user"]} for branch in branches for suffix in suffixes]
    expected = torch.stack([stock.logits(turn)[0, ids].softmax(0) for turn in turns]).detach()
    torch.testing.assert_close(torch.tensor(scores).flatten(0, 1), expected, atol=TOLERANCE, rtol=0)


@pytest.mark.parametrize("lora", [False, True])
def test_an_export_is_the_trained_model_in_stock_transformers(family, lora, model_of, groups_for, tmp_path):
    engine, groups = learner(model_of(family), **({"lora": LORA} if lora else {})), groups_for(family)
    before = engine.logprobs(groups)
    engine.train(groups)
    trained = engine.logprobs(groups)
    assert (trained - before).abs().max() > 0.5

    engine("export", folder=str(tmp_path))

    exported = Stock(tmp_path / "model")
    torch.testing.assert_close(
        stock_logprobs(exported, groups, banned=engine.banned), trained, atol=2 * TOLERANCE, rtol=0
    )
    prompt = groups[1]["prompt"]
    inputs = exported.inputs(prompt)
    generated = exported.model.generate(**inputs, max_new_tokens=6, do_sample=False, suppress_tokens=engine.banned)
    if EXACT:
        greedy = engine.sample(prompt, count=1, temperature=0, maxNewTokens=6)[0]["tokens"]
        assert generated[0, inputs["input_ids"].shape[1] :].tolist() == greedy
    if lora:
        adapted = Stock(model_of(family))
        adapted.model = PeftModel.from_pretrained(adapted.model, tmp_path / "adapter")
        torch.testing.assert_close(
            stock_logprobs(adapted, groups, banned=engine.banned), trained, atol=2 * TOLERANCE, rtol=0
        )


def test_bfloat16_gives_nearly_the_same_gradients(family, model_of, groups_for):
    stock, engine = Stock(model_of(family)), learner(model_of(family), placement=BFLOAT16)
    stock.backward(groups_for(family))
    engine("accumulate", groups=groups_for(family), loss=CROSS_ENTROPY)
    assert relative_error(engine.gradients(), stock.gradients()) < 0.05
