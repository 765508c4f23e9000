"""The detector and the landmarker."""
