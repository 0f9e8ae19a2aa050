"""The commands: parse, call a workflow, display. The only code that prints."""
