"""The typed form of a project's YAML files."""
