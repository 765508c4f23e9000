"""The OE-CNN, whose feature has the identity in its direction and the age in its length."""
