"""Networks as PyTorch modules."""

from typing import Any

import numpy as np

from affinelogic.errors import AffineLogicError
from affinelogic.extras import require
from affinelogic.formats.networks.dense import Affine, affine_layers, dense_bytes, export_type
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network

MAX_DENSE_BYTES = 2 << 30
"""Beyond this, layers are sparse unless dense ones are asked for."""
MAX_BYTES = 16 << 30

_MODULES = {"relu": "ReLU", "tanh": "Tanh", "sigmoid": "Sigmoid"}


def to_torch(network: Network | Mlp, *, dtype: Any = None, sparse: bool | None = None) -> Any:
    """An ordinary `torch.nn.Sequential` of `Linear` and `ReLU`, which takes rows of floats.

    `dtype`, a name or a `torch.dtype`, is by default float32 if the network is exact in that, else float64.
    With `sparse`, the default where dense weights would exceed 2 GiB, each `Linear` is a `SparseLinear`.
    """
    torch = require("torch", "torch")
    if not isinstance(network, Network | Mlp):
        raise AffineLogicError(f"expected a network, not {type(network).__name__}; compile a source first")
    asked = None if dtype is None else str(dtype).removeprefix("torch.")
    number_type = getattr(torch, export_type(network, asked, ("bfloat16", "float16", "float32", "float64")))
    size = dense_bytes(network, number_type.itemsize)
    if sparse is None:
        sparse = size > MAX_DENSE_BYTES
    elif not sparse and size > MAX_BYTES:
        raise AffineLogicError(f"the dense weights would take {size / 2**30:.0f} GiB; pass sparse=True")
    modules = []
    for layer in affine_layers(network):
        modules.append((_sparse_linear if sparse else _linear)(torch, layer, number_type))
        if layer.activation != "identity":
            modules.append(getattr(torch.nn, _MODULES[layer.activation])())
    return torch.nn.Sequential(*modules)


def _linear(torch: Any, layer: Affine, dtype: Any) -> Any:
    # The meta device skips the random start, which is slow and would draw on the user's seed.
    linear = torch.nn.Linear(*layer.weights.shape, device="meta")
    weights = layer.transposed(np.float64 if dtype == torch.float64 else np.float32)
    linear.weight = torch.nn.Parameter(torch.tensor(weights, dtype=dtype))
    linear.bias = torch.nn.Parameter(torch.tensor(layer.bias, dtype=dtype))
    return linear


def _sparse_linear(_: Any, layer: Affine, dtype: Any) -> Any:
    from affinelogic.formats.networks.pytorch_sparse import SparseLinear

    return SparseLinear(layer, dtype)
