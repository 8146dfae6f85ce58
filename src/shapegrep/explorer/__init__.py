"""The explorer: a local page over the public search. It needs the extra `explore`."""
