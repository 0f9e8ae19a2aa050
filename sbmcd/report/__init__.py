"""A fit's results for people: sentences, figures and the HTML page."""
