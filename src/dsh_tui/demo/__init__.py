"""The real DSH host with a scripted model and stand-in plugins, for the demo and the tests."""
