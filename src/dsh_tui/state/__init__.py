"""Events to state. Pure: no files, and the clock is passed in."""
