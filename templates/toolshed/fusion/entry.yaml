kind: tool
summary: Plasma diagnostics with CHERAB, Raysect and IMAS-Python
version: cherab-1.6.1

install:
  python: ">=3.11,<3.14"  # for which CHERAB has wheels
  uv:
    - cherab==1.6.1
    - raysect==0.9.1
    - imas-python==2.3.1
    - imas-core==5.7.4
    - imas-data-dictionaries==4.1.1
    - netcdf4==1.7.6
    - numpy==2.4.6
    - scipy==1.17.1
    - matplotlib==3.11.2

check:
  run: python check.py
  expect:
    - chord_error < 1e-6
    - abs(density_exponent - 2) < 1e-6
    - imas_values == 96 and imas_error == 0

demo: python demo.py
