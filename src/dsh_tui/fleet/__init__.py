"""Every session of one or more machines, kept current. Nothing here needs a screen."""
