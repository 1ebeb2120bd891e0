"""Reports as styled lines, for the screen and the commands alike."""
