"""The layer for networks too large to be dense. Importing this module imports PyTorch."""

import torch
from scipy import sparse

from affinelogic.formats.networks.dense import Affine


class SparseLinear(torch.nn.Module):
    """Like `torch.nn.Linear`, with only the non-zero weights as parameters: `values`, at the places in `indices`."""

    def __init__(self, layer: Affine, dtype: torch.dtype) -> None:
        super().__init__()
        entries = sparse.csr_array(layer.weights.T).tocoo()
        self.out_features, self.in_features = entries.shape
        self.register_buffer("indices", torch.stack([torch.tensor(index) for index in entries.coords]).long())
        self.values = torch.nn.Parameter(torch.tensor(entries.data, dtype=dtype))
        self.bias = torch.nn.Parameter(torch.tensor(layer.bias, dtype=dtype))

    @property
    def weight(self) -> torch.Tensor:
        """The sparse matrix, with a row for each unit."""
        shape = self.out_features, self.in_features
        return torch.sparse_coo_tensor(self.indices, self.values, shape, is_coalesced=True, check_invariants=False)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        columns = rows.reshape(rows.shape[:-1].numel(), self.in_features).T
        sums = torch.sparse.addmm(self.bias[:, None].expand(-1, columns.shape[1]), self.weight, columns)
        return sums.T.reshape(*rows.shape[:-1], self.out_features)

    def extra_repr(self) -> str:
        return f"in_features={self.in_features}, out_features={self.out_features}, nonzeros={len(self.values)}"
