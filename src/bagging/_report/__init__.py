"""One page that tells a colleague how good a bag is, and why."""

from bagging._report.page import Report, report
