"""Pictures. Importing a module of this package loads Matplotlib."""
