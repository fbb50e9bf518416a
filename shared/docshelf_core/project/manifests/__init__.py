"""What a project uses, from its manifests and lock files. One module for each ecosystem."""
