"""Measures an analyst's quality and the effect of memory."""
