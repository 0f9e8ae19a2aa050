"""One table reader for edges, features and labels: a file, then Rows, then a Table."""
