"""The accelerator: commands that join the units over one polynomial memory."""
