import multiprocessing
import time
from queue import Empty

import pytest
from kombu import Connection

from jobs.folder_broker import Transport

FORKING = multiprocessing.get_context("fork")


def open_queue(folder):
    broker = Connection(transport=Transport, transport_options={"folder": str(folder)})
    return broker.SimpleQueue("short", no_ack=True)


def drain(folder):
    queue, bodies = open_queue(folder), []
    while True:
        try:
            bodies.append(queue.get_nowait().payload)
        except Empty:
            return bodies


def test_each_message_goes_to_one_of_several_processes(tmp_path):
    queue = open_queue(tmp_path)
    for number in range(100):
        queue.put(number)
    with FORKING.Pool(3) as pool:
        taken = pool.map(drain, [tmp_path] * 3)
    assert sorted(number for part in taken for number in part) == list(range(100))


@pytest.mark.parametrize("delay", [0, 0.003, 0.01])
def test_a_sender_killed_as_it_writes_leaves_only_whole_messages(tmp_path, delay):
    def send_for_ever():
        queue = open_queue(tmp_path)
        while True:
            queue.put("x" * 200_000)

    sender = FORKING.Process(target=send_for_ever)
    sender.start()
    while not list(tmp_path.glob("short/*.json")):
        time.sleep(0.001)
    time.sleep(delay)
    sender.kill()
    sender.join()
    sent = len(list(tmp_path.glob("short/*.json")))
    assert drain(tmp_path) == ["x" * 200_000] * sent


def test_a_file_left_empty_by_a_power_cut_is_passed_over(tmp_path):
    open_queue(tmp_path).put("whole")
    (tmp_path / "short" / "0.json").touch()
    assert drain(tmp_path) == ["whole"]
