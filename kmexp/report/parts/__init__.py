"""The parts of a study's report. Each is a module whose `section` may raise NotApplicable."""
