import pytest

from tests.support.searching import Searching


@pytest.fixture
async def searching(crawling, tmp_path):
    with Searching(crawling, tmp_path / "index") as searching:
        yield await searching.start()
