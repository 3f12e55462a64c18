async def test_many_websites_are_crawled_by_one_request_or_none_is(api):
    ids = [(await api("POST", "/websites", {"url": f"https://{n}.example", "frequency": "manual"}))["id"] for n in "ab"]
    stranger = (await api("POST", "/customers", {"name": "Another"}))["token"]
    await api("POST", "/runs", {"website_ids": ids}, token=stranger, expect=404)
    assert "website 99" in (await api("POST", "/runs", {"website_ids": [*ids, 99]}, expect=404))["detail"]
    assert (await api("GET", f"/websites/{ids[0]}/runs"))["items"] == []
    runs = (await api("POST", "/runs", {"websiteIds": [ids[1], ids[0], ids[1]]}, expect=202))["items"]
    assert [(run["website_id"], run["status"]) for run in runs] == [(ids[1], "queued"), (ids[0], "queued")]
