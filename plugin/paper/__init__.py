"""The methods of the two papers, as strategies for `--preset paper`."""
