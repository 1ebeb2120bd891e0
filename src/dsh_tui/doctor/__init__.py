"""Checks of the set-up. Each finding that is not fine says what to do."""
