"""Who can reach the cluster that nbdask starts by default."""

import psutil
import pytest
from distributed import Client

from nbdask.execution.cluster import start_local


def listening():
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = (one for process in family for one in process.net_connections())
    return {one.laddr for one in sockets if one.status == psutil.CONN_LISTEN}


def test_it_listens_on_loopback_alone_and_takes_no_work_without_its_key():
    before = listening()
    with start_local(1, None) as client:
        assert client.submit(abs, -1).result() == 1
        assert {address.ip for address in listening() - before} == {"127.0.0.1"}
        plain = client.scheduler.address.replace("tls://", "tcp://")
        with pytest.raises(OSError, match=r"TCP \(closed\)|Timed out"):
            Client(plain, timeout=1, set_as_default=False)
