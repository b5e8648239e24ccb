"""Record tracked scans: sources to a journal while scanning, and the journal to scans after."""
