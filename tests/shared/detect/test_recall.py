from sitewarden.detect.recall import recalled


def counted():
    asked = []
    return asked, recalled(lambda text: asked.append(text) or len(text))


def test_a_rule_is_asked_once_about_a_string():
    asked, rule = counted()
    assert [rule("rope"), rule("tar"), rule("rope")] == [4, 3, 4]
    assert asked == ["rope", "tar"]


def test_a_long_string_is_not_kept():
    asked, rule = counted()
    assert rule("x" * 50_000) == rule("x" * 50_000) == 50_000
    assert len(asked) == 2


def test_old_answers_make_way():
    asked, rule = counted()
    for text in ["first", *(f"{number:01000}" for number in range(1000)), "first"]:
        rule(text)
    assert asked.count("first") == 2
