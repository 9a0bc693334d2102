import json

import numpy as np
import pytest
from safetensors import safe_open
from scipy import sparse

import affinelogic as al
from tests.matrices import by_hand, every_row, random_network, wide_and

torch = pytest.importorskip("torch")

NETWORK = random_network(2, (4, 4, 4, 3))
ROWS = every_row(4)


@pytest.mark.parametrize("as_sparse", [False, True])
@pytest.mark.parametrize("dtype", [None, "float16", torch.bfloat16, torch.float64])
def test_the_module_computes_the_same(dtype, as_sparse):
    module = al.to_torch(NETWORK, dtype=dtype, sparse=as_sparse)
    rows = torch.tensor(ROWS, dtype=module[0].bias.dtype)
    assert module(rows).tolist() == by_hand(NETWORK, ROWS)
    assert module(rows[5]).tolist() == by_hand(NETWORK, ROWS)[5]


def test_the_module_is_ordinary_and_leaves_the_random_seed_alone():
    seed = torch.get_rng_state()
    module = al.to_torch(NETWORK)
    assert [type(part) for part in module] == [torch.nn.Linear, torch.nn.ReLU] * 2 + [torch.nn.Linear]
    assert torch.equal(seed, torch.get_rng_state())


def test_hooks_and_gradients_work_dense_and_sparse():
    gradients = []
    for as_sparse in (False, True):
        module, seen = al.to_torch(NETWORK, sparse=as_sparse), []
        module[1].register_forward_hook(lambda _, __, units, seen=seen: seen.append(units))
        rows = torch.tensor(ROWS, dtype=torch.float32, requires_grad=True)
        module(rows).sum().backward()
        assert seen[0].tolist() == NETWORK.trace(ROWS)[0].after.tolist()
        weights = module[0].values.grad if as_sparse else module[0].weight.grad[module[0].weight != 0]
        gradients.append([rows.grad.tolist(), weights.tolist(), module[0].bias.grad.tolist()])
    assert gradients[0] == gradients[1]
    assert any(gradients[0][1])


def test_a_large_network_is_sparse_by_default():
    network = al.Network.from_matrices([sparse.eye_array(100_001, dtype=int)])
    assert al.to_torch(network)(torch.ones(2, 100_000)).sum() == 200_000
    with pytest.raises(al.AffineLogicError, match="sparse=True"):
        al.to_torch(network, sparse=False)


@pytest.mark.parametrize(("inputs", "name"), [(258, "bfloat16"), (2050, "float16")])
def test_a_wide_and_is_refused_in_one_unit_and_exact_when_compiled(inputs, name):
    with pytest.raises(al.AffineLogicError, match=f"Compile it with the precision {name}"):
        al.to_torch(wide_and(inputs), dtype=name)
    module = al.to_torch(al.compile(f"and:{inputs}", precision=name), dtype=name)
    rows = torch.ones(3, inputs, dtype=getattr(torch, name))
    rows[1, 0] = rows[2, -1] = 0
    assert module(rows).tolist() == [[1], [0], [0]]


@pytest.mark.parametrize("dtype", [None, "bfloat16", "int8"])
def test_safetensors_load_into_a_plain_sequential(dtype, tmp_path):
    al.save(NETWORK, tmp_path / "n.safetensors", dtype=dtype)
    nn = torch.nn
    module = nn.Sequential(nn.Linear(4, 4), nn.ReLU(), nn.Linear(4, 4), nn.ReLU(), nn.Linear(4, 3))
    with safe_open(tmp_path / "n.safetensors", "pt") as file:
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        assert json.loads(file.metadata()["unit_map"]) == al.unit_map(NETWORK)
    module.load_state_dict(tensors)
    assert tensors["0.weight"].dtype == getattr(torch, dtype or "float32")
    assert module(torch.tensor(np.float32(ROWS))).tolist() == by_hand(NETWORK, ROWS)
    assert by_hand(al.load(tmp_path / "n.safetensors"), ROWS) == by_hand(NETWORK, ROWS)
