"""Three problems whose answers are known."""

import json
import os
import tempfile
from pathlib import Path

import imas
import numpy as np
from cherab.core import AtomicData, Maxwellian, Plasma, Species
from cherab.core.atomic import deuterium
from cherab.core.model import Bremsstrahlung
from raysect.core import Point3D, Vector3D
from raysect.optical import Ray, World
from raysect.optical.material import UnityVolumeEmitter
from raysect.primitive import Sphere
from scipy.constants import atomic_mass, electron_mass

RADIUS = 0.5  # m
TEMPERATURE = 1000.0  # eV
OFFSETS = np.linspace(0, 0.49, 15)  # m, between a ray and the sphere's centre
DENSITIES = np.geomspace(1e18, 1e21, 7)  # per m³
RHO = np.linspace(0, 1, 32)


def radiance(world, offset):
    """In W/m²/sr, from 500 to 501 nm."""
    band = {"min_wavelength": 500, "max_wavelength": 501, "bins": 1}
    return Ray(Point3D(offset, 0, -2), Vector3D(0, 0, 1), extinction_prob=0, **band).trace(world).total()


def chords():
    """A sphere that emits 1 W/m³/sr/nm is as bright as the ray's path through it is long."""
    world = World()
    Sphere(RADIUS, parent=world, material=UnityVolumeEmitter())
    return np.array([radiance(world, offset) for offset in OFFSETS])


def exact_chords(offsets):
    return 2 * np.sqrt(RADIUS**2 - offsets**2)


def free_free(density):
    """Through the centre of a uniform deuterium plasma."""
    world, at_rest = World(), Vector3D(0, 0, 0)
    plasma = Plasma(parent=world)
    plasma.geometry, plasma.atomic_data = Sphere(RADIUS), AtomicData()
    plasma.electron_distribution = Maxwellian(density, TEMPERATURE, at_rest, electron_mass)
    ions = Maxwellian(density, TEMPERATURE, at_rest, deuterium.atomic_weight * atomic_mass)
    plasma.composition = [Species(deuterium, 1, ions)]
    plasma.models = [Bremsstrahlung()]
    return radiance(world, 0)


def round_trip():
    """A grid, a density and a temperature: as they were written to an IMAS file, and as they were read back."""
    written = np.array([RHO, 1e20 * (1 - 0.9 * RHO**2), TEMPERATURE * (1 - 0.95 * RHO**2) ** 2])
    ids = imas.IDSFactory().core_profiles()
    ids.ids_properties.homogeneous_time = imas.ids_defs.IDS_TIME_MODE_HOMOGENEOUS
    ids.time = [0.0]
    ids.profiles_1d.resize(1)
    profile = ids.profiles_1d[0]
    profile.grid.rho_tor_norm, profile.electrons.density, profile.electrons.temperature = written.copy()
    with tempfile.TemporaryDirectory() as folder:
        with imas.DBEntry(f"{folder}/profiles.nc", "w") as file:
            file.put(ids)
        with imas.DBEntry(f"{folder}/profiles.nc", "r") as file:
            back = file.get("core_profiles").profiles_1d[0]
    return written, np.array([back.grid.rho_tor_norm, back.electrons.density, back.electrons.temperature])


if __name__ == "__main__":
    written, read = round_trip()
    numbers = {
        "chord_error": np.abs(chords() / exact_chords(OFFSETS) - 1).max(),
        "density_exponent": np.polyfit(np.log(DENSITIES), np.log([free_free(one) for one in DENSITIES]), 1)[0],
        "imas_values": read.size,
        "imas_error": np.abs(read - written).max(),
    }
    Path(os.environ["LABHAND_OUT"], "results.json").write_text(json.dumps(numbers))
