"""Turns results into tables for people, and into records, data frames and arrays for programs."""
