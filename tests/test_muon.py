import pytest
import torch

from voiceveil.muon import Muon


@pytest.mark.parametrize("shape", [(8, 20), (20, 8)])
@pytest.mark.parametrize(("dtype", "error"), [(torch.bfloat16, 1e-5), (torch.float32, 0.1)])
def test_it_steps_as_pytorchs_own_does(shape, dtype, error):
    def moved(make):
        torch.manual_seed(0)
        matrix = (start := torch.randn(shape)).clone()
        optimizer = make([matrix, torch.zeros(shape)])  # the second has no gradient
        for _ in range(4):
            matrix.grad = torch.randn(shape)
            optimizer.step()
        return matrix - start

    ours = moved(lambda matrices: Muon(matrices, 0.1, 0.1, dtype))
    theirs = moved(lambda matrices: torch.optim.Muon(matrices, 0.1, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"))
    assert (ours - theirs).norm() < error * theirs.norm()
