import re
import unicodedata

import pytest

from sitewarden.mining.originals.matching import Matcher
from tests.support.mining import ESSAY, prose

CHINESE = (
    "灯塔看守人每天黄昏都会提着两桶油爬上高塔，用抹布把铜器擦得发亮。冬天浪花在栏杆上结成冰，他就用斧背一点点敲掉。"
    "北方港口来的船只都认得这盏慢慢闪两下的灯，船长们每逢过年便给他捎来烟叶。后来工程师装上了电灯，他头也不回地划船走了。"
)
JAPANESE = (
    "灯台守は毎晩日が暮れるとオイルの缶を二つ持って塔に登り、ガラスと真鍮を布で磨いた。冬には波しぶきが手すりに凍りつき、"
    "彼はランプをともす前に斧の背でそれを叩き落とした。北の港から来る船はゆっくり二度光るこの灯をよく知っていた。"
)
GREEK = "Η νύχτα ήταν ήσυχη και ο φύλακας ανέβηκε μόνος στον πύργο για να ανάψει τη μεγάλη λάμπα του φάρου"
MATCHER = Matcher([prose(1, 300), ESSAY, CHINESE, JAPANESE, GREEK])


def around(text):
    return f"{prose(2, 200)}\n{text}\n{prose(3, 200)}"


@pytest.mark.parametrize(
    ("original", "copy"),
    [
        (1, ESSAY),
        (1, ESSAY.upper()),
        (1, re.sub(r"[,.]", " -- ", ESSAY)),
        (1, ESSAY.translate(str.maketrans("aeopcTHi", "аеорсТНі"))),
        (1, ESSAY.translate(str.maketrans("ovHlI", "0νΗ1l"))),
        (1, ESSAY.replace("e", "é\u200b").replace("a", "a\xad")),
        (1, "".join(chr(ord(sign) + 0xFEE0) if sign.isalpha() else sign for sign in ESSAY)),
        (1, "".join(chr(ord(sign) - 97 + 0x1D41A) if sign.islower() else sign for sign in ESSAY)),
        (2, " ".join(CHINESE.replace("，", ",").replace("。", ""))),
        (3, unicodedata.normalize("NFD", JAPANESE).replace("オイル", "ｵｲﾙ").replace("ランプ", "らんぷ")),
        (4, GREEK.upper()),
    ],
)
def test_spelling_hides_no_word_of_a_copy(original, copy):
    assert [(match.original, match.overlap) for match in MATCHER.find(around(copy))] == [(original, 1)]


def test_an_edited_copy_is_one_passage_with_the_share_that_is_left():
    words = ESSAY.split()
    copy = " ".join("banana" if at % 10 == 5 else word for at, word in enumerate(words))
    (match,) = MATCHER.find(text := around(copy))
    assert (match.words, round(match.overlap, 1)) == (len(words) - copy.count("banana"), 0.9)
    (((a, b), (c, d)),) = match.passages
    assert ESSAY[a:b].startswith("The keeper climbed")
    assert text[c:d].startswith("The keeper climbed")
    assert text[c:d] in copy


def test_parts_in_another_order_are_passages_of_their_own():
    first, _, last = ESSAY.splitlines()
    (match,) = MATCHER.find(text := f"{last} {prose(4, 50)} {first}")
    assert [text[c:d] for _, (c, d) in match.passages] == [last[:-1], first[:-1]]
    assert match.words == len(f"{first} {last}".split())


@pytest.mark.parametrize(("original", "text"), [(2, CHINESE), (3, JAPANESE)])
def test_an_edited_text_without_spaces_is_found_and_a_phrase_of_it_is_not(original, text):
    edited = "".join("猫" if at % 12 == 6 else sign for at, sign in enumerate(text))
    assert [match.original for match in MATCHER.find(f"今天的天气很好。{edited}谢谢")] == [original]
    assert MATCHER.find(text[:20]) == []


@pytest.mark.parametrize(
    "text",
    [
        "",
        "the",
        around(ESSAY.splitlines()[0]),
        " ".join([ESSAY.splitlines()[0]] * 20),
        " ".join(sorted(ESSAY.split())),
        " ".join(f"{' '.join(ESSAY.split()[at : at + 4])} {prose(at, 8)}" for at in range(0, 100, 4)),
    ],
)
def test_a_quoted_sentence_or_the_same_vocabulary_is_no_copy(text):
    assert MATCHER.find(text) == []


def test_phrases_that_many_originals_share_weigh_less_but_a_whole_copy_is_found():
    notice = prose(9, 60)
    texts = [f"{prose(seed, 100)} {notice}" for seed in range(3)]
    edited = notice.replace(notice.split()[30], "other")
    assert len(Matcher(texts[:1]).find(edited)) == 1
    assert Matcher(texts).find(edited) == []
    assert len(Matcher(texts).find(notice)) == 3
    assert [match.original for match in Matcher(texts).find(f"{prose(1, 100)} {edited}")] == [1]
    assert len(Matcher([notice, texts[0]]).find(edited)) == 1


def test_a_text_that_is_registered_twice_is_no_stock_phrase():
    text = prose(9, 400)
    part = " ".join("other" if at % 20 == 10 else word for at, word in enumerate(text.split()[:90]))
    assert len(Matcher([text, f"{prose(1, 50)} {text}"]).find(part)) == 2


def test_a_text_of_one_repeated_word_ends_with_the_right_answer():
    matcher = Matcher([f"{ESSAY} {'zero ' * 20_000}"])
    assert matcher.find("zero " * 100_000) == []
    assert Matcher([]).find(ESSAY) == []
