"""What governance writes for dream-time: merges, aggregates, edges and deductions."""
