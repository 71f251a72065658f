"""Bagging on a Dask cluster, for data in memory and for tables that no machine holds."""

from bagging._util.extras import require

require("distributed", "dask")
require("dask.dataframe", "dask")

from bagging.dask._cluster import Cluster, connect  # noqa: E402, F401
from bagging.dask._fit import fit  # noqa: E402
from bagging.dask._pieces import fit_pieces, map_pieces  # noqa: E402, F401
from bagging.dask._predict import predict  # noqa: E402

__all__ = ["fit", "predict"]
