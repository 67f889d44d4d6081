#!/bin/bash
# A one-node Slurm on loopback, for trying `pessimix sweep --slurm`. Needs slurmctld, slurmd, slurm-client and munge.
#   export SLURM_CONF=$(scripts/slurm.sh start DIR)
#   scripts/slurm.sh stop DIR
# It runs as the calling user, keeps all its files in DIR, and leaves the system's own Slurm and munge alone.
set -euo pipefail
PATH=$PATH:/usr/sbin

fail() {
    echo "Error: $*" >&2
    exit 2
}

start() {
    for program in slurmctld slurmd sbatch munged mungekey; do
        command -v $program >/dev/null || fail "$program is missing. Install slurmctld, slurmd, slurm-client and munge."
    done
    [[ ! -e $folder/slurmctld.pid ]] || fail "Slurm was already started in $folder. Stop it first."
    # Told not to listen everywhere, Slurm listens on the address of the host's name.
    address=$(getent ahostsv4 "$(hostname)" | awk 'NR == 1 {print $1}') || true
    [[ $address == 127.* ]] || fail "$(hostname) resolves to '$address', not to loopback. Map it to 127.0.0.1 in /etc/hosts."
    node=$(hostname -s)
    port=${PORT:-16817}

    mkdir -p "$folder"/{state,spool}
    cat >"$SLURM_CONF" <<CONF
ClusterName=loopback
SlurmctldHost=$node($address)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthType=auth/munge
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=$node NodeAddr=$address CPUs=$(getconf _NPROCESSORS_ONLN)
PartitionName=main Nodes=ALL Default=YES
CONF
    mungekey --create --force --keyfile "$folder/munge.key"
    munged --force --socket "$folder/munge.socket" --key-file "$folder/munge.key" --pid-file "$folder/munged.pid" \
        --log-file "$folder/munged.log" --seed-file "$folder/munged.seed" >&2
    slurmctld -c >&2
    slurmd -c >&2
    for _ in {1..30}; do
        if [[ $(sinfo --noheader --format=%T) == idle ]]; then
            echo "$SLURM_CONF"
            return
        fi
        sleep 1
    done
    stop
    fail "the node did not come up. See the logs in $folder."
}

stop() {
    [[ ! -e $folder/slurmctld.pid ]] || scancel --me || true
    for daemon in slurmd slurmctld munged; do
        [[ -e $folder/$daemon.pid ]] || continue
        pid=$(<"$folder/$daemon.pid")
        # After a reboot the number may be another program's.
        if [[ $(ps -o comm= -p "$pid") == "$daemon" ]]; then
            kill "$pid"
            timeout 30 tail --pid "$pid" -f /dev/null
        fi
        rm -f "$folder/$daemon.pid"
    done
}

[[ $# == 2 && $1 =~ ^(start|stop)$ ]] || fail "the usage is $0 start|stop DIR"
folder=$(realpath -m "$2")
export SLURM_CONF=$folder/slurm.conf
$1
