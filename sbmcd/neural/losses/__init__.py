"""Objectives over soft memberships."""
