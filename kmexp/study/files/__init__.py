"""Writing a results folder so that nothing is lost, and recording what it holds."""
