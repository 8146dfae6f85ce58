"""Hill climbing, from a lattice of probes to windows that end on samples."""
