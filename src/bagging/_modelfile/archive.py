"""The file: a zip of a manifest, the document, its arrays and its foreign objects."""

import hashlib
import io
import json
import math
import os
import reprlib
import warnings
import zlib
from collections.abc import Collection
from itertools import chain
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy

from bagging._modelfile.foreign import UntrustedError, dump_object, load_object, untrusted_types
from bagging._state import ARRAY_KINDS, FORMAT, Refusal, check_limit, check_version, most_unpacked
from bagging._util.types import Array

MANIFEST, DOCUMENT = "manifest.json", "model.json"
_SIGNATURE = "bagging model"
_PIECE = 2**20  # bytes unpacked at once
_SAMPLE = 2**13  # bytes that show whether compression is worth its time
_MAX_HEADER = 2**12  # bytes before the values of an array


class ArchiveWriter:
    """Each array goes to the file as it comes, so a large model is never held twice."""

    is_file = True

    def __init__(self, archive: ZipFile, *, with_rows: bool) -> None:
        self.archive = archive
        self.with_rows = with_rows
        self.checksums: dict[str, str] = {}
        self.packed = self.unpacked = 0
        self.verified: set[tuple[type, bool]] = set()

    def put_array(self, label: str, array: Array) -> str:
        buffer = io.BytesIO()
        little = np.asarray(array, array.dtype.newbyteorder("<"), order="C")
        npy.write_array(buffer, little, version=(1, 0), allow_pickle=False)
        return self._put(f"arrays/{len(self.checksums)}-{label}.npy", buffer.getvalue())

    def put_object(self, thing: Any) -> str:
        # Members are alike, so one that reads back speaks for the others.
        sort = type(thing), any(name.endswith("_") for name in getattr(thing, "__dict__", ()))
        data = dump_object(thing, verify=sort not in self.verified, with_rows=self.with_rows)
        self.verified.add(sort)
        return self._put(f"objects/{len(self.checksums)}.skops", data)

    def finish(self, document: Any) -> None:
        self._put_json(DOCUMENT, document)
        self._put_json(MANIFEST, {"file": _SIGNATURE, "format": FORMAT, "sha256": self.checksums})

    def _put_json(self, name: str, value: Any) -> None:
        data = json.dumps(value, allow_nan=False, separators=(",", ":")).encode()
        check_limit("bytes of JSON", len(data))
        self._put(name, data)

    def _put(self, name: str, data: bytes) -> str:
        self.unpacked += len(data)
        check_limit("unpacked bytes", self.unpacked)
        sample = memoryview(data)[max(len(data) - _SAMPLE, 0) // 2 :][:_SAMPLE]
        shrinks = len(zlib.compress(sample, 1)) < 0.85 * len(sample)
        entry = ZipInfo(name)  # without the time, so that equal models give equal files
        entry.external_attr = 0o644 << 16
        method = ZIP_DEFLATED if shrinks and self.unpacked <= most_unpacked(self.packed) else ZIP_STORED
        self.archive.writestr(entry, data, method, compresslevel=1)
        self.packed += entry.compress_size
        self.checksums[name] = hashlib.sha256(data).hexdigest()
        return name


class ArchiveReader:
    """Checks the sizes before it unpacks anything, and each entry's checksum before it is used."""

    is_file = True

    def __init__(self, file: BinaryIO, trusted: Collection[str]) -> None:
        if file.read(4) != b"PK\x03\x04":
            raise Refusal("it is not a model file, which bagging.save and `bagging fit` write")
        size = file.seek(0, os.SEEK_END)
        self.archive, self.trusted = ZipFile(file), trusted
        self.entries = {entry.filename: entry for entry in self.archive.infolist()}
        if MANIFEST not in self.entries:
            raise Refusal(f"it is a zip without {MANIFEST}, so it is not a model file, or is damaged")
        self._check_sizes(size)
        self.checksums: Any = {}
        manifest = self._json(MANIFEST)
        if not isinstance(manifest, dict) or manifest.get("file") != _SIGNATURE:
            raise Refusal(f"its {MANIFEST} is not that of a model file")
        self.version = check_version(manifest.get("format"))
        self.checksums = manifest.get("sha256")
        is_listed = isinstance(self.checksums, dict) and self.checksums.keys() == self.entries.keys()
        if (
            not is_listed
            or len(self.entries) + 1 != len(self.archive.infolist())
            or DOCUMENT not in self.entries
        ):
            raise ValueError("its entries are not those that its manifest lists")

    def document(self) -> Any:
        return self._json(DOCUMENT)

    def take_array(self, name: str) -> Array:
        data = self._take(name)
        start = io.BytesIO(data[:_MAX_HEADER])
        try:
            with warnings.catch_warnings(action="error"):
                version = npy.read_magic(start)
                shape, is_fortran, dtype = npy.read_array_header_1_0(start)
        except Exception as error:  # NumPy parses the header as a Python literal, which fails in many ways
            raise ValueError(f"{name!r} is not an array") from error
        is_plain = version == (1, 0) and not is_fortran and dtype.kind in ARRAY_KINDS and dtype.itemsize
        if (
            not is_plain
            or min(shape, default=0) < 0
            or math.prod(shape) * dtype.itemsize != len(data) - start.tell()
        ):
            raise ValueError(f"{name!r} is not a plain array of the size that it states")
        return np.frombuffer(data, dtype, offset=start.tell()).reshape(shape)

    def take_object(self, name: str) -> Any:
        data = bytes(self._take(name))
        try:
            try:
                return load_object(data, self.trusted)
            except UntrustedError:
                others = [other for other in self.entries if other.endswith(".skops")]
                found = untrusted_types(chain([data], (bytes(self._take(other)) for other in others)))
        except MemoryError:
            raise
        except Exception as error:
            raise Refusal(
                f"{name!r}, an object of another library, cannot be rebuilt ({type(error).__name__}: "
                f"{error}). It needs that library, in the version with which it was saved"
            ) from error
        raise Refusal(
            "it holds types that are not trusted by default, because they could run code or crash. If you "
            f"trust the file's author, pass trusted={sorted(found.union(self.trusted))} to bagging.load, or "
            "--trust TYPE for each to the command"
        )

    def finish(self) -> None:
        if self.entries:
            raise ValueError(f"the model does not use its entry {reprlib.repr(next(iter(self.entries)))}")

    def _check_sizes(self, file_bytes: int) -> None:
        unpacked = sum(entry.file_size for entry in self.entries.values())
        check_limit("unpacked bytes", unpacked)
        if unpacked > most_unpacked(file_bytes):
            raise Refusal(
                f"it would unpack to {unpacked:,} bytes, and the limit for a file of its size is "
                f"{most_unpacked(file_bytes):,}"
            )
        if any(entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for entry in self.entries.values()):
            raise ValueError("it is compressed by an unknown method")

    def _json(self, name: str) -> Any:
        check_limit("bytes of JSON", self.entries[name].file_size)
        return json.loads(self._take(name))

    def _take(self, name: str) -> bytearray:
        entry = self.entries.pop(name)
        data = bytearray(entry.file_size)
        with self.archive.open(entry) as stream, memoryview(data) as view:
            size = sum(stream.readinto(view[at : at + _PIECE]) for at in range(0, len(data), _PIECE))  # type: ignore[attr-defined]
        if size != len(data) or (
            name != MANIFEST and hashlib.sha256(data).hexdigest() != self.checksums[name]
        ):
            raise ValueError(f"the checksum of {name!r} is wrong")
        return data
