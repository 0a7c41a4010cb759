# Build SOLPS-ITER from github.com/iterorganization/SOLPS-ITER, with its B2.5 and EIRENE modules, in its own set-up.
# labhand has no case for it. Put a short one that you trust in case/, with a run.sh that runs it and writes
# {"deviation": NUMBER} to $LABHAND_OUT/results.json: how far a converged case's target heat flux moves, as a fraction.
kind: tool
summary: SOLPS-ITER, edge plasma and neutral transport
version: unknown  # the commit that you built
unverified: true  # labhand has never run this entry. Remove this line once its check passes for you.

# at: {CLUSTER: /opt/solps-iter}
# modules: {CLUSTER: [openmpi, netcdf-fortran]}
identity: [modules/B2.5/builds/*/b2mn.exe]

check:
  run: sh case/run.sh
  expect: [abs(deviation) < 0.01]
