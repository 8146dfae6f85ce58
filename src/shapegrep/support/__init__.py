"""Errors, threads, memory and temporary files: what every layer may need."""
