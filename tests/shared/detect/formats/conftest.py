import pytest

from sitewarden.detect.formats import read_other
from sitewarden.detect.model import Capture, Rules


@pytest.fixture(scope="session")
def read():
    def read(body, content_type=None, **rules):
        headers = (("content-type", content_type),) if content_type else ()
        data = body.encode() if isinstance(body, str) else body
        return read_other(Capture("https://site.example/data", data, headers), Rules(**rules))

    return read


@pytest.fixture(scope="session")
def texts(read):
    return lambda *arguments, **rules: [block.text for block in read(*arguments, **rules).blocks]
