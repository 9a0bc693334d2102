"""Reading a `torch.nn.Sequential`. Importing this module imports PyTorch."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import nn

from affinelogic.errors import AffineLogicError
from affinelogic.formats.networks.dense import Affine
from affinelogic.formats.networks.imported import activated, imported, linear, normalisation, one_type, second_class
from affinelogic.formats.networks.pytorch_sparse import SparseLinear
from affinelogic.network.mlp import Mlp
from affinelogic.network.network import Network

_ACTIVATIONS = {nn.ReLU: "relu", nn.Tanh: "tanh", nn.Sigmoid: "sigmoid"}


def from_torch(model: nn.Module) -> Network | Mlp:
    """Return what the model computes, in its own number type."""
    modules = list(_leaves(model))
    layers: list[Affine] = []
    for module in modules:
        kind = type(module)
        if module.training and kind in (nn.Dropout, nn.BatchNorm1d):
            raise AffineLogicError(f"the model's {kind.__name__} is in training mode; call model.eval() first")
        if kind is nn.Linear:
            layers.append(linear(_array(module.weight).T, None if module.bias is None else _array(module.bias)))
        elif kind is SparseLinear:
            entries = _array(module.values), tuple(module.indices.cpu().numpy()[::-1])
            weights = sparse.csr_array(entries, (module.in_features, module.out_features), np.float64)
            layers.append(Affine(weights, _array(module.bias).astype(np.float64), "identity"))
        elif kind is nn.BatchNorm1d and module.track_running_stats:
            scale, shift = (_array(module.weight), _array(module.bias)) if module.affine else (1, 0)
            layers += normalisation(_array(module.running_mean), _array(module.running_var), module.eps, scale, shift)
        elif kind in _ACTIVATIONS and layers:
            layers = activated(layers, _ACTIVATIONS[kind])
        elif kind in (nn.Softmax, nn.LogSoftmax) and module is modules[-1] and layers and module.dim in (None, 1, -1):
            layers.append(second_class(len(layers[-1].bias)))
        elif kind not in (nn.Identity, nn.Dropout, nn.Flatten):
            raise AffineLogicError(
                f"can't read the module {kind.__name__} there; give a torch.nn.Sequential of Linear, ReLU, Tanh, "
                "Sigmoid and BatchNorm1d, or export a model of your own class as ONNX"
            )
    return imported(layers, {}, one_type({str(tensor.dtype).removeprefix("torch.") for tensor in model.parameters()}))


def _leaves(module: nn.Module) -> Iterator[nn.Module]:
    if module._forward_hooks or module._forward_pre_hooks:
        raise AffineLogicError(f"a hook on {type(module).__name__} may change what the model computes; remove it first")
    if type(module).forward is nn.Sequential.forward:
        for child in module:
            yield from _leaves(child)
    else:
        yield module


def _array(tensor: torch.Tensor) -> NDArray[Any]:
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy(force=True)
