#!/bin/sh
# Runs a command beside a Slurm cluster of one node: one_node_slurm.sh COMMAND...
# Needs root, and Debian's slurm-wlm, munge and iproute2. The daemons get a network of their own,
# with only loopback, and end with the command.
set -eu
if [ $$ != 1 ]; then
    exec unshare --net --mount --uts --pid --fork --kill-child --mount-proc sh "$0" "$@"
fi
hostname localhost
ip link set lo up
# Slurm's name look-ups fail on a host whose one address is 127.0.0.1.
ip address add 127.0.0.2/8 dev lo

home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
chmod 755 "$home"
mungekey --keyfile "$home/key"
munged --key-file "$home/key" --socket "$home/munge" --pid-file "$home/munged.pid" \
    --log-file "$home/munged.log" --seed-file "$home/seed"

# Seen only from in here. SLURM_CONF would not do: Snakemake's plugin hides it from srun.
mount --bind "$home" /etc/slurm
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=one
SlurmctldHost=localhost
AuthInfo=socket=$home/munge
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
SlurmctldLogFile=$home/slurmctld.log
SlurmdLogFile=$home/slurmd.log
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
NodeName=localhost CPUs=$(nproc --all) RealMemory=$(awk '/MemTotal/ {print int($2 / 1024)}' /proc/meminfo)
PartitionName=all Nodes=localhost Default=YES
CONF
slurmctld
slurmd
timeout 60 sh -c 'until [ "$(sinfo --noheader --format %T)" = idle ]; do sleep 1; done' ||
    { tail "$home"/slurm*.log >&2; exit 1; }
"$@"
