"""The controller of a supervised task: what it decides, and every word that it says to a model."""
