"""A few seconds of the soak. At the server's exit the address sanitizer finds any leak."""

from rig import is_sanitized
from soak import SAMPLES, Sample, growth, soak


def test_a_short_soak_leaves_nothing_open(rig):
    server, samples = soak(rig, seconds=3, pace=500)
    # So soon the heap is still settling, and a sanitizer holds freed memory back.
    assert growth(samples, slack_kib=float("inf") if is_sanitized() else 16384) == []
    server.stop()


def test_steady_growth_is_found_and_a_spike_is_not():
    leaking = [Sample(i, i, 9000 + 200 * i, 12 + i // 10, 5) for i in range(SAMPLES)]
    assert growth(leaking, 1024) == ["memory_kib", "descriptors"]
    spiking = [Sample(i, i, 9000, 12, 5) for i in range(SAMPLES)] + [Sample(0, 0, 99000, 13, 6)]
    assert growth(spiking, 1024) == []
