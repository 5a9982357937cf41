#!/bin/sh
# Joins two hosts by bare veth, wirefilter or Rattan, and measures the link with probe.py.
# links.py runs it in namespaces of its own, which end with it.
#
#   peer.sh veth|veth-offloads|wirefilter|rattan PYTHON PROBE SCRATCH TRAFFIC
set -eu
peer=$1 python=$2 probe=$3 scratch=$4 traffic=$5
mount -t tmpfs none /run
ip link set lo up

if [ "$peer" = rattan ]; then
    cat >"$scratch/rattan.toml" <<TOML
[env]
mode = "Isolated"
[cells]
up = { type = "Delay", delay = "10ms" }
down = { type = "Delay", delay = "10ms" }
[links]
left = "up"
up = "right"
right = "down"
down = "left"
[commands]
left = ["sh", "-c", "exec $python $probe measure $traffic \$RATTAN_BASE $scratch/done"]
right = ["$python", "$probe", "serve", "$scratch/done"]
TOML
    exec rattan run --left-stdout --left-stderr --config "$scratch/rattan.toml"
fi

ip netns add a
ip netns add b
if [ "$peer" = veth-offloads ]; then
    ip link add eth netns a type veth peer eth netns b
elif [ "$peer" = veth ]; then
    ip link add eth netns a type veth peer eth netns b
    # Packet by packet, as on a wire.
    ip netns exec a ethtool -K eth tx off tso off >/dev/null
    ip netns exec b ethtool -K eth tx off tso off >/dev/null
else
    vde_switch --daemon --hub --tap tap-a --sock "$scratch/hub" </dev/null >&2
    ip tuntap add tap-b mode tap
    sleep 120 | wirefilter -v "$scratch/hub:tap://tap-b" -d 10 >&2 &
    sleep 0.5
    ip link set tap-a netns a name eth
    ip link set tap-b netns b name eth
fi
ip -n a address add 10.77.0.1/24 dev eth
ip -n b address add 10.77.0.2/24 dev eth
for host in a b; do
    ip -n $host link set lo up
    ip -n $host link set eth up
done
ip netns exec b "$python" "$probe" serve "$scratch/done" >&2 &
ip netns exec a "$python" "$probe" measure "$traffic" 10.77.0.2 "$scratch/done"
