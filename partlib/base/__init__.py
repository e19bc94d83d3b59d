"""Boxes, images and the few conventions that every other layer builds on."""
