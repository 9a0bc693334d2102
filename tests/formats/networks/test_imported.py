"""XORs that PyTorch and scikit-learn made themselves."""

import warnings

import numpy as np
import pytest

import affinelogic as al
from affinelogic.storage import as_network

ROWS, XOR = np.float32([[0, 0], [0, 1], [1, 0], [1, 1]]), [0, 1, 1, 0]


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


def trained(torch, *modules):
    """Plain gradient descent, on the cross-entropy of two outputs or the squared error of one."""
    torch.manual_seed(1)
    model, rows, labels = torch.nn.Sequential(*modules), torch.tensor(ROWS), torch.tensor(XOR)
    for module in model:
        getattr(module, "reset_parameters", lambda: None)()
    for _ in range(300):
        outputs = model(rows)
        two = outputs.shape[1] == 2
        loss = torch.nn.functional.cross_entropy(outputs, labels) if two else ((outputs[:, 0] - labels) ** 2).mean()
        for tensor, slope in zip(model.parameters(), torch.autograd.grad(loss, list(model.parameters())), strict=True):
            tensor.data -= 0.15 * slope
    return model.eval()


@pytest.fixture(scope="module")
def models(torch):
    nn = torch.nn
    logits = trained(torch, nn.Linear(2, 8), nn.ReLU(), nn.Linear(8, 2))
    return {
        "plain": trained(torch, nn.Linear(2, 8), nn.ReLU(), nn.Linear(8, 1)),
        "normalised": trained(torch, nn.Linear(2, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Linear(8, 1)),
        "normalised later": trained(torch, nn.Linear(2, 8), nn.ReLU(), nn.BatchNorm1d(8), nn.Linear(8, 1)),
        "logits": logits,
        "softmax": nn.Sequential(nn.Flatten(), logits, nn.Dropout(), nn.Softmax(1)).eval(),
        "smooth": trained(torch, nn.Linear(2, 8), nn.BatchNorm1d(8), nn.Tanh(), nn.Linear(8, 1), nn.Sigmoid()),
    }


def exported(torch, model, path, rows=ROWS, **options):
    with warnings.catch_warnings(action="ignore"):  # the newer exporter needs another package
        torch.onnx.export(model, (torch.tensor(rows),), path, input_names=["x"], dynamo=False, **options)
    return al.load(path)


def check(network, expected):
    outputs = network(ROWS)
    assert outputs == pytest.approx(np.reshape(expected, (4, -1))[:, -outputs.shape[1] :], abs=1e-5)
    assert network.depth == 2
    assert [al.verify(network, source).status for source in ("xor", "or")] == ["thresholded", "differs"]


@pytest.mark.parametrize("name", ["plain", "normalised", "normalised later", "logits", "softmax", "smooth"])
def test_a_sequential_is_read_as_it_is_and_through_files(torch, models, name, tmp_path):
    from safetensors.torch import save_file

    model = models[name]
    expected = model(torch.tensor(ROWS)).detach().numpy()
    check(as_network(model), expected)
    check(exported(torch, model, tmp_path / "n.onnx", do_constant_folding=False), expected)
    if name != "softmax":
        save_file(model.state_dict(), tmp_path / "n.safetensors")
        activations = ["tanh", "sigmoid"] if name == "smooth" else None
        check(al.load(tmp_path / "n.safetensors", activations=activations), expected)


@pytest.mark.parametrize("options", [{}, {"dynamic_axes": {"x": {0: "batch"}}}])
def test_a_class_with_casts_and_views(torch, models, options, tmp_path, caplog):
    from safetensors.torch import save_file

    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.input, _, self.head = models["plain"]

        def forward(self, x):
            return self.head(self.input(x.view(x.size(0), -1).float()).relu()).squeeze(-1)

    expected = Model()(torch.tensor(ROWS)).detach().numpy()
    check(exported(torch, Model(), tmp_path / "n.onnx", np.int64(ROWS)[:, None], **options), expected)
    save_file(Model().state_dict(), tmp_path / "n.safetensors")
    check(al.load(tmp_path / "n.safetensors"), expected)
    assert "in the order 'input', 'head', with ReLU" in caplog.text
    with pytest.raises(al.AffineLogicError, match="module Model"):
        as_network(Model())


@pytest.mark.parametrize("sparse", [False, True])
def test_a_compiled_network_comes_back_from_pytorch_and_is_proved(torch, sparse):
    assert al.verify(as_network(al.to_torch(al.compile("adder:12"), sparse=sparse)), "adder:12").status == "proved"


def test_a_model_is_judged_in_its_own_type(torch, tmp_path):
    from safetensors.torch import save_file

    shifted = al.Network.from_matrices([[[1, 0], [256, 1]], [[1, 0], [-256, 1]]])  # 257 is not a bfloat16
    model = al.to_torch(shifted)
    assert al.verify(as_network(model), "y = a").status == "proved"
    assert model.bfloat16()(torch.ones(1).bfloat16()).item() == 0
    save_file(model.state_dict(), tmp_path / "n.safetensors")
    assert [al.verify(as_network(x), "y = a").status for x in (model, tmp_path / "n.safetensors")] == ["differs"] * 2


def test_what_may_compute_something_else_is_refused(torch):
    nn = torch.nn
    hooked = nn.Sequential(nn.Linear(2, 1))
    hooked[0].register_forward_hook(lambda *_: torch.zeros(1))
    for model, message in [
        (nn.Sequential(nn.Linear(2, 2), nn.Dropout()), "training mode"),
        (nn.Sequential(nn.Linear(2, 2), nn.GELU()), "GELU"),
        (nn.Sequential(nn.Linear(2, 3), nn.Softmax(1)), "2 classes"),
        (nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 1).half()), "float16 and float32"),
        (hooked, "hook"),
    ]:
        with pytest.raises(al.AffineLogicError, match=message):
            as_network(model)


@pytest.mark.parametrize("kind", ["classifier", "pipeline", "regressor"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_scikit_learn_through_skl2onnx(kind, dtype):
    from skl2onnx import to_onnx
    from sklearn.neural_network import MLPClassifier, MLPRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    model = (MLPRegressor if kind == "regressor" else MLPClassifier)(
        hidden_layer_sizes=[8], solver="lbfgs", random_state=1
    )
    model = (make_pipeline(StandardScaler(), model) if kind == "pipeline" else model).fit(ROWS, XOR)
    expected = model.predict(ROWS) if kind == "regressor" else model.predict_proba(ROWS)
    check(as_network(to_onnx(model, ROWS[:1].astype(dtype))), expected)
