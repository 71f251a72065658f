"""A small summary of each column of the learning set, which holds no row."""

from bagging._data.summary.learning import summarise
from bagging._data.summary.sample import Sample
from bagging._data.summary.stand_ins import StandIns
from bagging._data.summary.storage import read_summary, write_summary
from bagging._data.summary.summary import Summary
