import json

import pytest

from sitewarden.detect.security.inline import lasting_name


def booted(data):
    return f"window.state = {json.dumps(data)}; boot(window.state);"


def test_a_script_keeps_its_name_whatever_its_data_and_however_that_is_written():
    name = lasting_name(booted({"page": 1, "cdn": "https://cdn.example/a"}))
    assert lasting_name(booted({"rows": [{"text": "It's long"}] * 3000, "cdn": "https://cdn.example/b"})) == name
    assert lasting_name("window.state = {cdn: 'https:\\/\\/cdn.example/c'}; boot(window.state);") == name


@pytest.mark.parametrize("value", ["https://skim.example/s.js", "//skim.example/s", "pk_live_other", "GTM-ABCD12"])
def test_another_site_or_account_in_its_data_makes_it_another_script(value):
    assert lasting_name(booted({"a": {"b": [value]}})) != lasting_name(booted({"a": {"b": ["plain"]}}))


@pytest.mark.parametrize(("start", "end"), [("'", "'"), ("`", "`"), ("/*", "*/")])
def test_code_that_poses_as_data_within_a_string_or_a_comment_makes_it_another_script(start, end):
    def script(value):
        return f'show({start}x={{"a": "{value}"}}{end});'

    assert lasting_name(script(f"{end}+steal()+{start}")) != lasting_name(script("plain"))


@pytest.mark.parametrize("code", ['x={"a":' * 5000, 'x={"a":' + "[" * 5000, 'x={"a":' + "9" * 5000 + "}"], ids=len)
def test_data_that_cannot_be_read_is_taken_as_code(code):
    assert lasting_name(code) != lasting_name("boot()")
