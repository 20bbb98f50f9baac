import pytest
import torch

from kairos.models.local.linear import FastLinears, onednn_suits

pytestmark = pytest.mark.skipif(not onednn_suits(torch.zeros(1)), reason="needs a CPU with AVX2 or AVX-512")


@pytest.fixture
def network():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return torch.nn.Sequential(torch.nn.Linear(8, 16), torch.nn.Linear(16, 4, bias=False))


def test_a_pass_takes_the_other_kernel_and_gives_the_same_values(network, monkeypatch):
    rows = torch.linspace(-1, 1, 48).view(1, 8, 6).transpose(1, 2)
    expected = network(rows).detach()
    monkeypatch.delattr(torch.nn.functional, "linear")
    with torch.inference_mode(), FastLinears(network).applied():
        assert torch.allclose(network(rows), expected, atol=1e-6)


def test_layers_have_gradients_again_after_a_pass_that_failed(network):
    with pytest.raises(MemoryError), FastLinears(network).applied():
        raise MemoryError
    network(torch.ones(1, 8)).sum().backward()
    assert network[0].weight.grad.any()


def test_a_hooked_layer_keeps_its_hook(network):
    network[1].forward = lambda rows: "hooked"
    with torch.inference_mode(), FastLinears(network).applied():
        assert network(torch.ones(1, 8)) == "hooked"
    assert network(torch.ones(1, 8)) == "hooked"
