"""CSV files in which users' text stays text."""

from mlslib.outputs import write_csv as write_csv
