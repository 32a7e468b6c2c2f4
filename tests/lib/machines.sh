# shellcheck shell=bash
# Hosts and a Slurm for tests. They get their own network, processes, host names and /run, so they
# can meet no other network or scheduler, and nothing outlives the script that sources this.

# shellcheck source=scripts/lib/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/setup.sh"
PATH=$PATH:/usr/sbin:/sbin
isolated=(unshare --net --uts --ipc --pid --mount-proc --kill-child)

require_namespaces() {
  ((EUID == 0)) || skip "a scheduler's daemons need root"
  "${isolated[@]}" true || skip "namespaces cannot be made here"
}

# Runs this script again in namespaces, with --inside and an empty folder.
again_in_namespaces() {
  state=$(mktemp -d)
  trap 'rm -r "$state"' EXIT
  "${isolated[@]}" "$0" --inside "$state"
  exit
}

# Installs Slurm, and runs this script again in namespaces.
again_with_slurm() {
  require_namespaces
  if have sbatch && [[ ! $(command -v sbatch) -ef /usr/bin/sbatch || -e /etc/slurm/slurm.conf ]]; then
    skip "this machine is part of a cluster, which installing Debian's Slurm could disturb"
  fi
  apt_install slurmctld slurmd slurm-client munge iproute2 ||
    skip "Debian's Slurm packages cannot be installed here"
  again_in_namespaces
}

# Usage: become NAME
become() {
  unset "${!SLURM@}" "${!SBATCH_@}" "${!SRUN_@}" "${!SCANCEL_@}"
  hostname "$1"
  ip link set lo up
  mount -t tmpfs -o mode=755 tmpfs /run
}

# Usage: add_network LINK PREFIX HOST...
# A bridge, on which this host has PREFIX.100, and each HOST the next address on its LINK. The
# bridge's end of that is HOST-LINK.
add_network() {
  local link=$1 prefix=$2 host number=0
  ip link add "$link" type bridge
  ip address add "$prefix.100/24" dev "$link"
  ip link set "$link" up
  for host in "${@:3}"; do
    ip link add "$host-$link" type veth peer name "$link" netns "$host"
    ip link set "$host-$link" master "$link" up
    ip -netns "$host" address add "$prefix.$((++number))/24" dev "$link"
    ip -netns "$host" link set "$link" up
  done
}

# Usage: add_hosts HOST...
add_hosts() {
  local host number=0
  printf '127.0.0.1 localhost\n192.0.2.100 %s\n' "$(hostname)" >/run/hosts
  for host; do
    echo "192.0.2.$((++number)) $host" >>/run/hosts
    ip netns add "$host"
    ip -netns "$host" link set lo up
  done
  add_network eth0 192.0.2 "$@"
  mount --bind /run/hosts /etc/hosts
  # The hosts share this machine's cores, so a waiting rank must give way.
  export OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_hwloc_base_binding_policy=none
}

# Usage: start_controller STATE <SETTINGS
# The settings name the nodes and the partitions.
start_controller() {
  export SLURM_CONF=$1/slurm.conf
  mkdir /run/munge "$1/controller"
  cat - >"$SLURM_CONF"
  cat >>"$SLURM_CONF" <<END
ClusterName=assay
SlurmctldHost=$(hostname)
SlurmUser=root
StateSaveLocation=$1/controller
SlurmdSpoolDir=$1/spool-%n
SlurmdPidFile=$1/slurmd-%n.pid
SlurmctldLogFile=$1/slurmctld.log
SlurmdLogFile=$1/slurmd-%n.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
END
  mungekey --create --keyfile="$1/munge.key"
  munged --key-file="$1/munge.key" --log-file="$1/munged.log" --seed-file="$1/munge.seed"
  slurmctld
}

# Usage: test_on_slurm STATE FOLDER TESTS...
# Once the partition "open" is idle.
test_on_slurm() {
  for _ in {1..100}; do
    [[ $(sinfo --noheader --partition=open --format=%T) == idle ]] && break
    sleep 0.2
  done
  cd "$2" || return
  PYTHONPATH=$2/../end_to_end:$2/../slurm "${PYTHON:-python3}" -m unittest --verbose --failfast "${@:3}" || {
    tail -n 30 "$1"/*.log
    return 1
  }
}
