"""What to do next for a session that nobody is watching. Pure: the guard and the plugin carry it out."""
