"""A ledger for each kind of fact that a file can bring. `common.imports` has what both apps share."""
