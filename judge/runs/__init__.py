"""Plans a run, carries it out and sums it up, here or on a cluster."""
