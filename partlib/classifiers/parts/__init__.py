"""The part-based classifier of Agarwal, Awan and Roth (2004), section 2."""
