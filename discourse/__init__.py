"""What every other package shares: senses, the `Relation` record and corpus formats."""
