"""The tools that a model can call: one file a tool, listed in `registry.py`."""
