"""Files of our own: the cache, and what we note about sessions."""
