"""Trains the networks of a facerec model pack."""
