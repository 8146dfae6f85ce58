"""The search: plan, cut into chunks, score each chunk's candidates, select."""
