"""What runs on a computer rather than in the FPGA: the `bike-hdl` command."""
