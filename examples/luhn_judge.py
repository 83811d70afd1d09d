"""A judge that knows only a check digit: luhn_judge.py tcp://127.0.0.1:5555 16

Every 16 frames in a row are a card's number. Their tags count up from 0, as `kenyon send` gives
them. A number that passes the Luhn check is most likely read right, and so it needs no labels."""

import json
import sys

import zmq


def passes_luhn(digits: list[int]) -> bool:
    doubled = (sum(divmod(2 * digit, 10)) for digit in digits[-2::-2])
    return (sum(digits[-1::-2]) + sum(doubled)) % 10 == 0


length = int(sys.argv[2])
socket = zmq.Context().socket(zmq.DEALER)
socket.connect(sys.argv[1])
socket.send_json({"op": "judge", "name": "luhn", "credit": 1000, "open": True})
number: list[dict[str, str]] = []
while not (message := json.loads(socket.recv())).get("ended"):
    if complaint := message.get("error") or message.get("warning"):
        print(complaint, file=sys.stderr)
    for answer in message.get("answers", []):
        number = [*number, answer] if answer["tag"] % length else [answer]
        if len(number) == length:
            verdict = passes_luhn([int(each["answer"]) for each in number])
            socket.send_json({"op": "reward", "ids": [a["id"] for a in number], "reward": verdict})
    if message.get("answers"):
        socket.send_json({"op": "judge", "credit": len(message["answers"])})
