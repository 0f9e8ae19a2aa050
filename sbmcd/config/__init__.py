"""The one home of defaults and ranges."""
