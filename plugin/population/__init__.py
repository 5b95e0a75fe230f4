"""The steps of `populate`."""
