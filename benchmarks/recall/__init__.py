"""How well recall finds things, and what it costs, through the real prompt builder."""
