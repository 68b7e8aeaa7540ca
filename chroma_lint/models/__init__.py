"""What library calls do."""
