import json

import numpy as np

import affinelogic as al


def edited(network, path, change):
    """Store a network as .npz, after `change(arrays, header)` has had its way with the contents."""
    al.save(network, path)
    with np.load(path) as file:
        arrays = dict(file)
    header = json.loads(arrays["header"].tobytes())
    change(arrays, header)
    np.savez(path, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    return path
