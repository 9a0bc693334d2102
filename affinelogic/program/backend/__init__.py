"""The back end: a program is scheduled, packed and multiplied out into matrices."""
