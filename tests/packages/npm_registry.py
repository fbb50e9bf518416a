"""npm packages for tests: as files, and in a registry on loopback."""

import base64
import hashlib
import io
import json
import tarfile


def package_files(name, files=None, version="1.0.0", folder=None, **manifest):
    """The files of an installed package, for `write_folder`."""
    files = {"package.json": json.dumps({"name": name, "version": version, **manifest}), **(files or {})}
    return {f"{folder or f'node_modules/{name}'}/{path}": text for path, text in files.items()}


def publish(origin, name, version, files, **manifest):
    """Add a version, which becomes the latest. Returns the path of its tarball."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for path, text in package_files(name, files, version, folder="top", **manifest).items():
            entry = tarfile.TarInfo(path)
            entry.size = len(text.encode())
            tar.addfile(entry, io.BytesIO(text.encode()))
    path = f"/{name}/-/{version}.tgz"
    origin.files[path] = archive.getvalue()
    integrity = "sha512-" + base64.b64encode(hashlib.sha512(archive.getvalue()).digest()).decode()
    document = json.loads(origin.files.get(f"/{name}", '{"versions": {}}'))
    document["versions"][version] = {**manifest, "dist": {"tarball": origin.url + path, "integrity": integrity}}
    document["dist-tags"] = {"latest": version}
    origin.files[f"/{name}"] = json.dumps(document)
    return path
