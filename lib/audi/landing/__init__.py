"""Listing, reading, decoding and writing landed files. No Spark, since it also runs on the executors."""
