"""Turn recordings into words. See docs/voice.md."""
