"""Copy detection: a customer registers an original, and a page that has its words, or some, is a reproduction."""
