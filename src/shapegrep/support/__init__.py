"""Utilities that every layer may need: errors, threads, progress, memory and temporary files."""
