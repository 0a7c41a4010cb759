# Build DINA from github.com/iterorganization/DINA-IMAS, with `make`, in an environment that has IMAS and iWrap.
# labhand has no case for it. Put a short one that you trust in case/, with a run.sh that runs it and writes
# {"deviation": NUMBER} to $LABHAND_OUT/results.json: how far the plasma current at a set time is from yours, as a fraction.
kind: tool
summary: DINA, free-boundary evolution of tokamak scenarios
version: unknown  # the commit that you built
unverified: true  # labhand has never run this entry. Remove this line once its check passes for you.

# at: {CLUSTER: /opt/dina}
# modules: {CLUSTER: [IMAS]}
identity: [imas/iwrap/wf/dina_wf.exe]

check:
  run: sh case/run.sh
  expect: [abs(deviation) < 0.01]
