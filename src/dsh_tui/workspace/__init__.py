"""What changed on disk since a session began. Nothing here writes or runs anything in a workspace."""
