"""The electromagnetic-transient solver, feeders, events, sensor chain and studies."""
