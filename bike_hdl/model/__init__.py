"""The KEM and each hardware unit in plain Python. Not constant time: for tests only."""
