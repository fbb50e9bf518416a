"""One package, `kit`, in a Python index and an npm registry on loopback."""

import gzip
import hashlib
import io
import json
import tarfile
import zipfile

PACKAGES = ("pypi:kit", "npm:kit")


def variables(origin):
    """These send every request for a package to the origin."""
    return {"DOCSHELF_PYPI_REGISTRY": f"{origin.url}/simple", "DOCSHELF_NPM_REGISTRY": origin.url}


def archive_of(package, version, texts):
    """A wheel or a tarball that has a function for each name, documented by its text."""
    archive = io.BytesIO()
    if package.startswith("pypi"):
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as wheel:
            wheel.writestr("kit/__init__.py", "".join(f'def {name}(): "{text}"\n' for name, text in texts.items()))
            wheel.writestr(f"kit-{version}.dist-info/METADATA", f"Name: kit\nVersion: {version}\n")
        return archive.getvalue()
    declarations = "".join(f"/** {text} */ export function {name}(): void;\n" for name, text in texts.items())
    files = {"package.json": json.dumps({"name": "kit", "version": version}), "index.d.ts": declarations}
    return gzip.compress(b"".join(tar_header(name, len(text)) + _padded(text) for name, text in files.items()), 1)


def tar_header(name, size):
    entry = tarfile.TarInfo(f"package/{name}")
    entry.size = size
    return entry.tobuf()


def _padded(text):
    return text.encode() + bytes(-len(text) % tarfile.BLOCKSIZE)


def offer(origin, package, version, archive):
    """List a version with the hash of these bytes, and serve them. Returns the archive's path."""
    if package.startswith("pypi"):
        path = f"/kit-{version}-py3-none-any.whl"
        link = f'<a href="{path}#sha256={hashlib.sha256(archive).hexdigest()}">{path[1:]}</a>\n'
        origin.files[path] = archive
        origin.files["/simple/kit/"] = origin.files.get("/simple/kit/", "") + link
        return path
    path = f"/kit-{version}.tgz"
    versions = json.loads(origin.files.get("/kit", "{}")).get("versions", {})
    versions[version] = {"dist": {"tarball": origin.url + path, "shasum": hashlib.sha1(archive).hexdigest()}}
    origin.files[path] = archive
    origin.files["/kit"] = json.dumps({"versions": versions})
    return path
