"""Trains the examiner: orientation, the best frame of a view, and the way back to one."""
