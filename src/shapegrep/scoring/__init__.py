"""What a window costs against a pattern."""
