def test_spacing_empty_lines_and_terminal_colours_are_not_content(texts):
    assert texts("  Build \x1b[1;32mpassed\x1b[0m\n\n\nin  4\u00a0steps \n") == ["Build passed", "in 4 steps"]
