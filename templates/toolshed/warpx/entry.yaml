# WarpX is built for each machine's GPUs and MPI; its manual has recipes for many clusters. The check needs the 1D
# executable, which -DWarpX_DIMS="1;2;RZ;3" includes, and runs on the login node, so it needs a build for CPUs.
kind: tool
summary: WarpX, electromagnetic particle-in-cell
version: "26.09"
unverified: true  # labhand has tried only conda-forge's build. Remove this line once its check passes for you.

# at: {CLUSTER: /opt/warpx}
# modules: {CLUSTER: [openmpi]}
# install: {conda: [warpx=26.09]}  # for CPUs only
identity: [bin/warpx.*]

check:
  run: sh check.sh
  expect: [abs(frequency_ratio - 1) < 0.01]
