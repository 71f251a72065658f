"""Model files taken apart and put together again, by docs/format.md alone."""

import hashlib
import io
import json
from zipfile import ZIP_STORED, ZipFile

import numpy as np

from bagging._state.migrations import FORMAT


def unpack(path):
    """The document, and the other entries by name: arrays, or bytes."""
    with ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist() if name != "manifest.json"}
    document = json.loads(entries.pop("model.json"))
    return document, {k: np.load(io.BytesIO(v)) if k.endswith(".npy") else v for k, v in entries.items()}


def pack(path, document, entries, method=ZIP_STORED, **manifest):
    """Write a file whose checksums are right, whatever it holds."""
    contents = {name: as_bytes(entry) for name, entry in {**entries, "model.json": document}.items()}
    checksums = {name: hashlib.sha256(data).hexdigest() for name, data in contents.items()}
    contents["manifest.json"] = as_bytes(
        {"file": "bagging model", "format": FORMAT, "sha256": checksums, **manifest}
    )
    with ZipFile(path, "w", method) as archive:
        for name, data in contents.items():
            archive.writestr(name, data)
    return path


def as_bytes(entry):
    if isinstance(entry, np.ndarray):
        np.save(buffer := io.BytesIO(), entry)
        return buffer.getvalue()
    return entry if isinstance(entry, bytes) else json.dumps(entry).encode()
