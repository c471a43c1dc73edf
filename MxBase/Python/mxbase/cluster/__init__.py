"""The command `mxcluster`, which runs a pipeline's sources on a Ray cluster. It needs the extra `mxbase[ray]`."""
