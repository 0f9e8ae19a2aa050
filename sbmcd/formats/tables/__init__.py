"""One table reader for edges, features and labels: a file, then TextRows, then a Table."""
