"""Reads times however they are written, and puts samples in their order."""
