"""Model files. docs/format.md describes the format, which holds none of the package's inner names."""

from bagging._modelfile.files import load, save
from bagging._modelfile.wrappers import parts_of
