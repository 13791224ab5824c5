executor: slurm
jobs: 100
# A job that runs out of memory or time gets twice as much, once.
retries: 1
# For a shared file system to show a finished job's files.
latency-wait: 60
slurm-init-seconds-before-status-checks: 10
# sacct needs an accounting database, which not every cluster has.
slurm-status-command: squeue
slurm-jobname-prefix: freshmt
# As in the local profile.
keep-going: true
scheduler: greedy
nolock: true
