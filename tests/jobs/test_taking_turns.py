import threading
import time

from django.db import connection

from accounts.models import Event, Role
from accounts.services.writing import record, writing

BATCHES = 40


def test_a_waiting_writer_gets_in_between_the_batches_of_a_tight_loop(transactional_db, operator):
    begun = threading.Event()

    def loop():
        for _ in range(BATCHES):
            with writing(operator, Role.OWNER, "sweep"):
                record(operator, "batch")
                begun.set()
                time.sleep(0.03)
        connection.close()

    (sweep := threading.Thread(target=loop)).start()
    begun.wait()
    for _ in range(5):
        time.sleep(0.01)
        with writing(operator, Role.OWNER, "store"):
            record(operator, "store")
    sweep.join()
    assert Event.objects.latest("pk").action == "batch"
