"""A judge joins a table of labels to the tags that `send` gives."""

from pathlib import Path

import numpy as np

from driver import idx, kenyon, shapes

FRAMES, LABELS = shapes(60)
SHUFFLED = np.random.default_rng(0).permutation(60)


def test_the_judge_joins_ids(rig, server):
    Path("images").write_bytes(idx(FRAMES))
    Path("ids").write_text("ImageId,Label\n" + "".join(f"{i + 1},{LABELS[i]}\n" for i in SHUFFLED))
    judge = rig.start("judge", "--connect", server.endpoint, "--labels", "ids", "--frames", 60)
    kenyon("send", "images", "--shuffle", "--connect", server.endpoint)
    assert judge.end()["correct"] > 55


def test_the_judge_refuses_keys_that_it_cannot_place(server):
    for rows, cause in (
        ([f"{i}.png,{LABELS[i]}" for i in SHUFFLED], "sees only each frame's index"),
        ([f"{i},{LABELS[i]}" for i in range(60) if i != 17], "the id 17 is missing"),
    ):
        Path("labels").write_text("\n".join(rows))
        judge = ("judge", "--connect", server.endpoint, "--labels", "labels")
        assert cause in kenyon(*judge, status=1).err
