"""Where to look: each matcher turns a block of samples into candidate windows."""
