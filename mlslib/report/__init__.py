"""The report on a model: one offline page of aggregates, with its figures and tables as files."""

from mlslib.report.page import Report

__all__ = ["Report"]
