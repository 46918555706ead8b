"""From Verilog and pin constraints to a checked Artix-7 bitstream, with open tools or Vivado.

Nothing here knows the SoC: `open_flow.build` and `vivado.build` take any `design.Design`.
"""
