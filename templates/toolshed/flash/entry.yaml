# FLASH's licence does not let it be passed on, so get the source from the Flash Center. Then, in its top folder:
#   ./setup Sedov -auto -objdir=object && make -C object
# That needs a Makefile.h for your site, under sites/, with MPI and HDF5.
kind: tool
summary: FLASH, adaptive-mesh radiation hydrodynamics and MHD
version: "4.8"
unverified: true  # labhand has never run this entry. Remove this line once its check passes for you.

# at: {CLUSTER: /opt/FLASH4.8}
# modules: {CLUSTER: [openmpi, hdf5]}
identity: [RELEASE, object/flash4]

check:
  run: sh check.sh
  expect: [final_time > 0, mass_drift < 1e-8, energy_drift < 1e-4]
