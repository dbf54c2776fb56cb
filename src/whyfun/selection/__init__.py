"""The published ways of choosing features, and an honest score for each."""
