"""The back end: a program of sums and ReLUs is scheduled, packed and multiplied out into matrices."""
