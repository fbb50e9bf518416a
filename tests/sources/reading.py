from docshelf_core.job import Job


def job(fresh_seconds=3600):
    return Job.lasting(30, fresh_seconds)


def collect(source, fresh_seconds=3600):
    """The snapshot, and its pages by their address without the origin."""
    snapshot = source.collect(job(fresh_seconds))
    return snapshot, {"/" + page.info.url.split("/", 3)[3]: page for page in snapshot.pages}


def texts(source):
    return {address: page.document.text for address, page in collect(source)[1].items()}


def read(source, reference, fresh_seconds=3600):
    return source.live(source.locate(reference, {})[0], None, job(fresh_seconds))


def index(*links):
    """An llms.txt of (title, target) or (title, target, description)."""
    lines = [f"- [{title}]({target})" + "".join(f": {words}" for words in rest) for title, target, *rest in links]
    return "# Site\n\n## Docs\n\n" + "\n".join(lines) + "\n"


class OnePage:
    """A pack that has the text of one page."""

    def __init__(self, info, document):
        self._info, self._document, self.inputs, self.routes = info, document, {}, {}

    def find(self, address):
        return 0

    def info(self, number):
        return self._info

    def has_text(self, number):
        return True

    def document(self, number):
        return self._document
