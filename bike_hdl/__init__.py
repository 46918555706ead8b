"""BIKE, the code-based post-quantum KEM, as Amaranth hardware."""
