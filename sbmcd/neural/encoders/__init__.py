"""Networks that map a graph and its inputs to one row of logits per node."""
