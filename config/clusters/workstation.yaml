# The machine that labhand itself runs on, with no scheduler.
kind: workstation
root: ~/labhand
data_roots: [~/datasets]
