"""Users' tables and targets in memory: checked once, and prepared for the learners."""

from bagging._data.categories import is_scale
from bagging._data.columns import Columns, Encoded, Encoding
from bagging._data.containers import (
    Header,
    as_table,
    copy_of,
    count_rows,
    is_frame,
    take_columns,
    take_params,
    take_rows,
    warn_of_reordered,
)
from bagging._data.copies import find_copies
from bagging._data.derived import (
    MANY_LEVELS,
    OPERATIONS,
    Arithmetic,
    Calendar,
    Combination,
    Derived,
    FreeText,
    Input,
    Learning,
    LevelOrder,
    find_derived,
    is_looked_at,
)
from bagging._data.export import add_matrix, describe
from bagging._data.fingerprint import Fingerprint, chain, checksum
from bagging._data.forms import Form
from bagging._data.numeric import (
    MAX_INDICATORS,
    NumericEncoding,
    NumericInputs,
    Scaling,
    check_dense,
)
from bagging._data.numeric_kernel import LARGEST
from bagging._data.prepared import PreparedData
from bagging._data.row_hashes import neighborhood_hashes
from bagging._data.sources import open_source
from bagging._data.storage import read_columns, read_saved_task, write_columns, write_task
from bagging._data.summary import Sample, StandIns, Summary, read_summary, summarise, write_summary
from bagging._data.target import read_groups, read_target, read_weights, relative_weights
from bagging._data.values import Kind, Level, as_levels, as_numbers
