"""The user's project: its folder, its manifests, and what it is trusted with."""
