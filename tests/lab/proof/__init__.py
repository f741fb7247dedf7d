"""Compares berth's plans with what the real API server and controllers then do."""
