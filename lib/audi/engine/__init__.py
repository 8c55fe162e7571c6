"""Sessions, JARs, and every workaround for one engine."""
