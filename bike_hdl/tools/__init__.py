"""Runs Verilator and Yosys, and caches what they build."""
