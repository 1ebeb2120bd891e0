"""The real DSH host with a scripted model, for the demo and the tests."""
