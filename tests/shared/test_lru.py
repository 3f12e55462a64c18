from sitewarden.lru import Lru


def test_what_was_used_longest_ago_makes_room():
    cache = Lru(25_000)
    for key in "aab":
        cache.put(key, key, 10_000)
    assert cache.get("a") == "a"
    cache.put("c", "c", 10_000)
    assert [cache.get(key) for key in "abc"] == ["a", None, "c"]


def test_a_value_beyond_the_room_is_not_kept():
    (cache := Lru(0)).put("a", "a", 0)
    assert cache.get("a") is None
