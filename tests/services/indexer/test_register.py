from contextlib import closing

from sitewarden.crawldb.records.search import Listed
from sitewarden_indexer.content import Content
from sitewarden_indexer.register import Filing, Owed, Register


def steps_for_one_more_page(path, pages):
    def filing(n):
        content = Content("", "", f"digest {n}", b"", b"")
        return Filing(Listed(1, 1, str(n)), True, f"https://a.example/{n}", 0, 0, content, {str(n - 1): "back"})

    with closing(Register(path)) as register:
        register.create()
        register.file([filing(n) for n in range(pages)])
        register.settle(register.ours())
        steps = []
        register._db.set_progress_handler(lambda: steps.append(1), 1)
        register.times(1, [str(pages)])
        register.file([filing(pages)])
        owed = register.owed(Owed.LATER, 10)
        assert [register.entry(number).anchors for number in sorted(owed)] == [["back"], []]
        register.cards(owed, with_passages=True)
        register.settle(owed)
        return len(steps)


def test_a_page_costs_no_more_in_a_large_website(tmp_path):
    assert steps_for_one_more_page(tmp_path / "large", 500) < 1.2 * steps_for_one_more_page(tmp_path / "small", 5)
