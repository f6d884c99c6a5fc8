"""What `.ci/run` does once, in one process, that each process of the tests would otherwise do."""


def test_warm_up(sample_home):
    """Collecting has left byte code, and training leaves Numba's kernels in its cache."""
    assert any(sample_home.glob("snapshots/*"))
