"""Submitting jobs to SLURM through submitit, and stopping them so that they can be requeued."""

import logging
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import submitit

from polyhead.config.schema import ClusterConfig, Device
from polyhead.errors import PolyheadError, StoppedError, first_line, require
from polyhead.jobs.fetch import OFFLINE
from polyhead.jobs.single import Job
from polyhead.logs import set_up_logging
from polyhead.ranks.launch import join

log = logging.getLogger(__name__)


def check_available() -> None:
    require(shutil.which("sbatch"), "cluster= needs SLURM, and there is no sbatch here. Run this on a login node.")


def submit(jobs: Sequence[Job], cluster: ClusterConfig, device: Device, home: Path) -> None:
    """Several jobs go as one array. It does not wait for them."""
    executor = submitit.SlurmExecutor(home / "slurm", max_num_timeout=cluster.requeues)
    executor.update_parameters(
        job_name=home.name,
        partition=cluster.partition,
        account=cluster.account,
        nodes=cluster.nodes,
        gpus_per_node=cluster.gpus or None,
        ntasks_per_node=cluster.tasks or max(cluster.gpus, 1),
        cpus_per_task=cluster.cpus,
        mem=cluster.memory_gb and f"{cluster.memory_gb}G",
        time=cluster.minutes,
        signal_delay_s=cluster.notice_seconds,
        array_parallelism=cluster.parallel,
        stderr_to_stdout=True,
        srun_args=[f"--cpus-per-task={cluster.cpus}"],  # some releases of srun do not inherit it
        setup=[f"export OMP_NUM_THREADS={cluster.cpus}"]
        + [f"export {name}=1" for name in OFFLINE if cluster.offline]
        + cluster.setup,
        additional_parameters={"requeue": True} | cluster.sbatch,
    )
    try:
        first, *_ = executor.submit_array([Requeued(job, device) for job in jobs])
    except submitit.core.utils.FailedJobError as error:
        raise PolyheadError(f"SLURM refused the job: {first_line(error)}") from error
    what = f"job {first.job_id}" if len(jobs) == 1 else f"{len(jobs)} jobs as array {first.job_id.partition('_')[0]}"
    log.info("Submitted %s. Follow it with: tail -F '%s'", what, first.task(0).paths.stdout)


@dataclass
class Requeued(submitit.helpers.Checkpointable):
    """submitit requeues at once on SIGUSR2. Training takes that signal first, and passes it on when it has saved."""

    job: Job
    device: Device

    def __new__(cls, *_: object) -> "Requeued":
        return super().__new__(cls)

    def __call__(self) -> None:
        set_up_logging()
        try:
            with join(self.device, None) as ranks:
                try:
                    self.job(ranks)
                except StoppedError as error:
                    if signal.SIGUSR2 in ranks.signals or _pre_empted():
                        log.info("%s Requeueing.", str(error).partition(" Run ")[0])
                        signal.raise_signal(signal.SIGUSR2)
                    raise
        except (PolyheadError, OSError) as error:
            sys.exit(f"error: {error}")


def _pre_empted() -> bool:
    """Whether SLURM has marked this running job for pre-emption. Its SIGTERM looks like that of scancel."""
    command = ["squeue", "--noheader", "--states=running", "--Format=PreemptTime", "--jobs", os.environ["SLURM_JOB_ID"]]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout[:1].isdigit()
