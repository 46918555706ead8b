"""Bit-flipping decoders."""
