"""One module per subcommand of `bike-hdl`, named after it.

Its docstring is its help. It defines `add_arguments(parser)`, and `run(arguments)`, which returns
the exit status and raises ValueError or OSError for bad input.
"""
