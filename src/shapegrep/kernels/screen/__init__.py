"""The float32 cascade of lower bounds that rules windows out before they are scored."""
