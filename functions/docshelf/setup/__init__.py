"""Setting a project up: choosing docs for what it uses, and editing the files that belong to its owner."""
