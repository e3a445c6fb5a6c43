"""Choosing a scheduler whose workers are other processes."""

from pipelines.errors import SchedulerError
from pipelines.scheduling import Scheduler


def Cluster(where: str, workers: int | None) -> Scheduler:
    """`where` is "processes", or the address of a dask scheduler, which has its own workers."""
    if where == "processes":
        from pipelines.batch.processes import Processes

        return Processes(workers)
    try:
        from pipelines.batch.dask_cluster import DaskCluster
    except ImportError as error:
        raise SchedulerError(f"--scheduler {where} needs: pip install distributed ({error})") from error
    return DaskCluster(where)
