"""Draws the check's three problems."""

import os
from pathlib import Path

import check
import numpy as np
from matplotlib.figure import Figure

EXPECTED, FOUND = {"color": "0.45"}, {"marker": "o", "linestyle": "", "color": "tab:blue"}

figure = Figure(figsize=(12, 3.8), layout="constrained")
sphere, emission, profile = figure.subplots(1, 3)

offsets = np.linspace(0, check.RADIUS, 200)
sphere.plot(offsets, check.exact_chords(offsets), label="chord length", **EXPECTED)
sphere.plot(check.OFFSETS, check.chords(), label="Raysect", **FOUND)
sphere.set(title="A ray through a uniform sphere", xlabel="distance from the centre (m)")
sphere.set(ylabel="radiance / emissivity (m)")

densities = check.DENSITIES
radiances = [check.free_free(density) for density in densities]
emission.loglog(densities, radiances[0] * (densities / densities[0]) ** 2, label="∝ density²", **EXPECTED)
emission.loglog(densities, radiances, label="CHERAB", **FOUND)
emission.set(title="Free-free emission at 1 keV", xlabel="electron density (m⁻³)")
emission.set(ylabel="radiance, 500–501 nm (W m⁻² sr⁻¹)")

written, read = check.round_trip()
profile.plot(written[0], written[2], label="written", **EXPECTED)
profile.plot(read[0], read[2], label="read back", **FOUND)
profile.set(title="An IMAS round trip", xlabel="normalised radius", ylabel="electron temperature (eV)")

for panel in (sphere, emission, profile):
    panel.legend(frameon=False)
figure.savefig(Path(os.environ["LABHAND_OUT"], "fusion.png"), dpi=130)
