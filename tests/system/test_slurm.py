"""submit against a real one-node Slurm, started on loopback with its own configuration."""

import getpass
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import harness

PATH = os.environ["PATH"] + ":/usr/sbin"
PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "squeue", "sinfo", "scancel")

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=main Nodes=ALL Default=YES
"""

EXPERIMENT = """
code: |
  __global__ void scale(float *x) { x[0] *= K; static_assert(K != BAD, "no"); }
defines: {BAD: 0}
sweep:
  defines:
    K: [1, 2, 3, 4, 5]
"""


def free_ports():
    with socket.socket() as first, socket.socket() as second:
        for each in (first, second):
            each.bind(("127.0.0.1", 0))
        return [each.getsockname()[1] for each in (first, second)]


def wait_until(condition, describe):
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"timed out: {describe()}")
        time.sleep(0.1)


class Submit(harness.Case):
    @classmethod
    def start(cls, *command):
        with (cls.home / "daemons.log").open("a") as log:
            daemon = subprocess.Popen(command, env=cls.slurm_env, stdout=log, stderr=log)
        cls.addClassCleanup(daemon.wait)
        cls.addClassCleanup(daemon.terminate)

    @classmethod
    def slurm(cls, *command):
        done = subprocess.run(command, env=cls.slurm_env, capture_output=True, text=True)
        return (done.stdout + done.stderr).strip()

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="slurm-")
        cls.addClassCleanup(folder.cleanup)
        cls.home = home = Path(folder.name)
        host, user = socket.gethostname().split(".")[0], getpass.getuser()
        text = CONFIGURATION.format(home=home, host=host, user=user, ports=free_ports())
        (home / "slurm.conf").write_text(text)
        (home / "munge.key").touch(0o600)
        (home / "munge.key").write_bytes(os.urandom(128))
        # Nothing of a surrounding Slurm job may leak in.
        ours = {k: v for k, v in os.environ.items() if not k.startswith(("SLURM", "SBATCH"))}
        cls.slurm_env = {**ours, "PATH": PATH, "SLURM_CONF": str(home / "slurm.conf")}
        files = [f"--{kind}-file={home}/munge.{kind}" for kind in ("key", "pid", "seed")]
        cls.start("munged", "--foreground", "--force", f"--socket={home}/munge.socket", *files)
        log = (home / "daemons.log").read_text
        wait_until((home / "munge.socket").exists, log)
        cls.start("slurmctld", "-D")
        cls.start("slurmd", "-D")
        wait_until(lambda: cls.slurm("sinfo", "--noheader", "--format=%t") == "idle", log)

    def setUp(self):
        super().setUp()
        self.env = {**self.slurm_env, **{k: v for k, v in self.env.items() if "XDG" in k}}
        self.experiment = self.write("""it's a "test" $HOME/my sweep.yaml""", EXPERIMENT)
        self.out = self.experiment.parent / "out `x`"

    def submit(self, *args, **options):
        fixed = ["--shards", 3, "--no-gpu", "--folder", self.out]
        return self.jitscope("submit", self.experiment, *fixed, *args, **options)

    def drain(self):
        wait_until(lambda: not self.slurm("squeue", "--noheader"), lambda: self.slurm("squeue"))

    def merged(self):
        self.drain()
        self.assertTrue((self.out / "results.json").exists(), (self.out / "merge.log").read_text())
        return json.loads((self.out / "results.json").read_text())

    def test_shards_merge_into_the_whole_plan_and_a_failed_trial_is_a_row(self):
        self.submit("--set", "defines.BAD=4", "--csv", "my table.csv", "--", "--comment=a 'b'")
        merged = self.merged()
        whole = self.document(self.experiment, "--no-gpu", "--set", "defines.BAD=4", status=1)
        self.assertEqual(
            [(row["variant"], row["status"]) for row in merged["results"]],
            [(row["variant"], row["status"]) for row in whole["results"]],
        )
        self.assertEqual([shard["index"] for shard in merged["shards"]], [1, 2, 3])
        self.assertIn("compile failed", (self.out / "merge.log").read_text())
        self.assertEqual(len((self.folder / "my table.csv").read_text().split("\nmy sweep")), 6)
        self.assertIn("Comment=a 'b'", self.slurm("scontrol", "show", "job"))

    def test_a_lost_shard_is_named_and_can_be_made_up_for(self):
        shards, merge = [
            w.strip(",.") for w in self.submit("--", "--hold").stdout.split() if w[0].isdigit()
        ]
        self.slurm("scancel", f"{shards}_2")
        self.slurm("scontrol", "release", f"{shards},{merge}")
        self.drain()
        self.assertIn("shard 2 of 3 is missing", (self.out / "merge.log").read_text())
        self.assertFalse((self.out / "results.json").exists())
        again = ["sbatch", "--array=2", "--output=shard-%a.log", "submit.sh", "shard"]
        subprocess.run(again, cwd=self.out, env=self.env, check=True, capture_output=True)
        self.drain()
        subprocess.run(["sh", "submit.sh", "merge"], cwd=self.out, check=True, capture_output=True)
        self.assertEqual(len(self.merged()["results"]), 5)

    def test_the_printed_script_submits_only_when_it_is_run(self):
        script = self.write("job.sh", self.submit("--print").stdout.encode())
        self.assertFalse(self.out.exists())
        subprocess.run(["sh", script], env=self.env, check=True, capture_output=True)
        self.assertEqual(len(self.merged()["results"]), 5)
        again = subprocess.run(["sh", script], env=self.env, capture_output=True, text=True)
        self.assertIn("already holds shards", again.stderr)

    def test_what_slurm_refuses_leaves_nothing_behind(self):
        self.assertIn("invalid partition", self.submit("--", "-p", "nowhere", status=3).stderr)
        self.assertFalse(self.out.exists())
        self.assertEqual(self.slurm("squeue", "--noheader"), "")


def stay_on_loopback():
    """Slurm's daemons listen on the address of the host's name, so that must be 127.0.0.1."""
    name = socket.gethostname()
    if name == "localhost" or f"127.0.0.1 {name}" in " ".join(
        Path("/etc/hosts").read_text().split()
    ):
        return
    if subprocess.run(["unshare", "--uts", "true"], capture_output=True).returncode:
        harness.skip_all(
            "this host's name is not 127.0.0.1, and only root can give the test its own"
        )
    rename = 'hostname localhost && exec "$@"'
    os.execvp(
        "unshare", ["unshare", "--uts", "sh", "-c", rename, "sh", sys.executable, "-B", *sys.argv]
    )


if __name__ == "__main__":
    if not all(shutil.which(program, path=PATH) for program in PROGRAMS):
        harness.skip_all("Slurm is not installed (slurm-wlm and munge)")
    stay_on_loopback()
    harness.main()
