"""Moving in and out: the export, and one importer a source."""
