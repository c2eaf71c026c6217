"""People, their devices, and the ways in which each is let in."""
