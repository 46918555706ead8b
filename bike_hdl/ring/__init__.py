"""Arithmetic modulo x^r - 1 over GF(2)."""
