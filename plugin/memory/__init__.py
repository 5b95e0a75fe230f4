"""What earlier runs have stated and curators have said."""
