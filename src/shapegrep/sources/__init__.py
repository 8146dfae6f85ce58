"""Data in memory, on disk, packed or live, behind one protocol that knows no pattern."""
