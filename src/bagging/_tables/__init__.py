"""Tables from files, as people really save them.

`files` splits a file into `Cells` of text, `guessing` chooses each column's type, and `parsing` converts it.
`learning` does all that for a fit, and records a `Layout` by which later files are read in the same way.
"""

from bagging._tables.cells import Cells, Options
from bagging._tables.dates import CLOCK
from bagging._tables.events import read_outcomes
from bagging._tables.folders import Piece, in_file, list_pieces
from bagging._tables.frames import read_table
from bagging._tables.guessing import guess_column
from bagging._tables.held_as_text import infer_text, read_text, text_column
from bagging._tables.labels import label_key
from bagging._tables.layout import Block, Layout
from bagging._tables.learning import LearningTable, Roles, has_value, read_learning_table
from bagging._tables.parsing import CellParser, Column
from bagging._tables.screening import describe
from bagging._tables.writing import as_csv, as_json, output_frame
