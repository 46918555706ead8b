"""The LiteX SoC around the accelerator: `python -m soc.sim` and `python -m soc.build`."""
