"""Cost models, searches and comparisons over the configurations of the hardware."""
