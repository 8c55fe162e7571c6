"""Settings, feed definitions, YAML and dates as people type them. No Spark."""
