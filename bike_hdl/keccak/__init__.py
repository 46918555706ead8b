"""Keccak-f[1600], its sponge, and the fixed-weight sampler."""
