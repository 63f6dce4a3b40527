"""One module for each kind of finding, with its signature. See `bench.diagnosis.cause`."""
