"""Writes a stand-alone core, and all that a design needs to use it without Python."""
