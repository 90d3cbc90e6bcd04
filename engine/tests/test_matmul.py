"""The CPU's fast products and attention equal the plain ones."""

import pytest
import torch
from driver import CROSS_ENTROPY, EXACT, LORA, learner, relative_error

from pso_engine import attention, layers, matmul

pytestmark = pytest.mark.skipif(not EXACT, reason="Only the CPU has them.")


@pytest.mark.parametrize("extra", [{}, {"lora": LORA}], ids=["full", "lora"])
def test_onednn_on_pieces_of_rows_gives_the_same_gradients_and_paths_before_and_after_a_step(
    extra, model, groups, monkeypatch
):
    def run():
        engine = learner(model, **extra)
        paths = engine.sample(groups[2]["prompt"])
        engine("accumulate", groups=groups, loss=CROSS_ENTROPY)
        gradients = engine.gradients()
        engine.step()
        paths += engine.sample(groups[2]["prompt"])
        return gradients, torch.tensor([value for path in paths for value in path["logprobs"]])

    plain = run()
    monkeypatch.setattr(matmul, "_LEAST_WORK", 0)
    monkeypatch.setattr(matmul, "_LEAST_PACKED_VALUES", 0)
    monkeypatch.setattr(layers, "_CPU_ROWS", 50)
    fast = run()

    assert relative_error(fast[0], plain[0]) < 1e-5
    torch.testing.assert_close(fast[1], plain[1], atol=1e-3, rtol=0)


def test_skipping_the_last_layers_unread_rows_changes_no_path_score_or_gradient(model, groups, monkeypatch):
    def run(long_span):
        monkeypatch.setattr(attention, "_LONG_SPAN", long_span)
        engine = learner(model, judge=model)
        prompt = groups[1]["prompt"]
        logprobs = [value for path in engine.sample(prompt) for value in path["logprobs"]]
        scores = engine("score", prompt=prompt, branches=["a b", "c"], suffixes=["d", "e f"], labels=["0", "1"])
        engine("accumulate", groups=groups, loss=CROSS_ENTROPY)
        return torch.tensor(logprobs), torch.tensor(scores["probabilities"]), engine.gradients()

    (*plain, plain_gradients), (*fast, fast_gradients) = run(10**9), run(0)
    torch.testing.assert_close(fast, plain, atol=2e-5, rtol=0)
    assert relative_error(fast_gradients, plain_gradients) < 1e-5
