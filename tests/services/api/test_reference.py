from openapi_spec_validator import validate

from sitewarden_api.routes import ROUTES
from tests.support.dashboard import Visitor


async def test_the_document_is_valid_openapi_and_describes_every_route(api):
    document = await (await api.client.get("/openapi.json")).json()
    validate(document)
    operations = [operation for path in document["paths"].values() for operation in path.values()]
    assert len(operations) == len(ROUTES)
    assert [operation["operationId"] for operation in operations if not operation["summary"]] == []
    shapes = document["components"]["schemas"]
    assert shapes["CrawlInput"]["properties"]["max_depth"]["description"] == "For this run only."
    assert shapes["WebsitePatch"]["properties"].keys() == shapes["WebsiteInput"]["properties"].keys()
    assert [name for name in shapes if "__" in name] == []


async def test_anyone_can_read_the_reference_and_its_links_lead_somewhere(api):
    visitor = await Visitor(api).open("/reference")
    assert len(visitor.texts(".method")) == len(ROUTES)
    targets = {f"#{name}" for name in visitor.values("[id]", "id")}
    assert set(visitor.values('a[href^="#"]', "href")) <= targets
