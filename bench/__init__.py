"""The benchmark: Firedrill beside its peers, measured in one run. `make bench` runs it."""
