"""What several tables say alike of statuses, ids, sightings and sources. No I/O."""
