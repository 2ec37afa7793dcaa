"""Drawing. Each function takes arrays or tables and returns a Figure; none reads a study."""
