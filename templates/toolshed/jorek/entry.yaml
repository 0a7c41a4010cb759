# Build JOREK from github.com/iterorganization/JOREK, with your site's MPI and a sparse solver, for each model you need.
# labhand has no case for it. Put a short one that you trust in case/, with a run.sh that runs it and writes
# {"deviation": NUMBER} to $LABHAND_OUT/results.json: how far a tearing mode's growth rate is from yours, as a fraction.
kind: tool
summary: JOREK, non-linear MHD of tokamaks
version: unknown  # the commit that you built
unverified: true  # labhand has never run this entry. Remove this line once its check passes for you.

# at: {CLUSTER: /opt/jorek}
# modules: {CLUSTER: [openmpi]}
identity: [jorek_model*]

check:
  run: sh case/run.sh
  expect: [abs(deviation) < 0.01]
