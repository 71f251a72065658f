"""What is derived from a date: its calendar, and the effects of days that return each year."""

from bagging._data.derived.dates.calendar import Calendar
from bagging._data.derived.dates.holidays import Holidays
