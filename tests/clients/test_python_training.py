import pytest
from vouch_client import JobFailed

from tests.clients.proxy import answer


def test_training_can_be_waited_for(client):
    queued = client.train()
    with pytest.raises(TimeoutError, match="is still"):
        client.wait(queued, timeout=0)
    [done] = client.wait(queued[:1])
    assert (done.id, done.state) == (queued[0].id, "succeeded")
    assert done.queued <= done.finished
    assert done in client.jobs()


def test_failed_job_ends_the_wait(proxy, proxied, http):
    jobs = proxied.jobs(n=1)
    failed = http.get(f"/v1/jobs/{jobs[0].id}").json() | {"state": "failed", "detail": "No disk."}
    proxy.faults.append(answer(200, json=failed))
    with pytest.raises(JobFailed, match="No disk"):
        proxied.wait(jobs)
