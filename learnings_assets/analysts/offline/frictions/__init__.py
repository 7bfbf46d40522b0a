"""Counts what recurs in the digests, and words a proposal for it, without a model."""
