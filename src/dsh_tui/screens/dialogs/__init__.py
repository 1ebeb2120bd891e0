"""The dialogs of the actions. Each shows an offer, and none sends anything itself."""
