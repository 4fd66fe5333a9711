"""Hearing what a line needs, and which line of the board it asks for."""

import pytest

from gcsd.facilitator.needs import need_odds
from gcsd.facilitator.orientation import answering_line, asks_for_board

pytestmark = pytest.mark.weights

BOARD = ("Today is Friday 9 May.", "It is raining.", "Lunch is fish pie.", "The minibus leaves at three.")
BOARD_YUE = ("今日係5月9號，星期五。", "出面落緊雨。", "午餐食蒸魚。", "我哋喺樂富長者中心。")


@pytest.mark.parametrize(
    ("line", "need"),
    [
        ("what time do we eat", "answer"),
        ("the thing you stir with, oh whats it called", "help"),
        ("right thats me away, mind how you go everybody", "close"),
        ("嗰樣嘢呢 用嚟夾餸嗰對 叫咩名呀", "help"),
        ("我好掛住我老伴", "comfort"),
    ],
)
def test_a_plain_need_is_heard(line, need):
    odds = need_odds(line)
    assert max(odds, key=odds.get) == need and odds[need] > 0


@pytest.mark.parametrize(
    ("line", "board", "found"),
    [
        ("is it monday", BOARD, BOARD[0]),
        ("should i have brought an umbrella", BOARD, BOARD[1]),
        ("when do they take us home", BOARD, BOARD[3]),
        ("where are we", BOARD, None),
        ("is the lift working", (*BOARD, "The lift is out of order."), "The lift is out of order."),
        ("is it monday", (), None),
        ("呢度係咩地方嚟㗎", BOARD_YUE, BOARD_YUE[3]),
        ("一陣有咩餸食", BOARD_YUE, BOARD_YUE[2]),
    ],
)
def test_the_board_line_is_found_by_topic(line, board, found):
    assert answering_line(line, board) == found


def test_a_line_that_the_board_answers_calls_for_an_answer():
    assert need_odds("i could eat a horse, is it long to wait", BOARD)["answer"] > 0


def test_a_memory_in_the_boards_words_asks_for_nothing():
    assert not asks_for_board("we always had fish on a friday", BOARD)
    assert not asks_for_board("我阿媽蒸魚好叻", BOARD_YUE)
