"""The web: searching it in `search.py`, and reading its pages in `read_page.py`."""
