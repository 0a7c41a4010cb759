# The Sedov blast, which stays clear of the boundaries and so keeps its mass and energy.
set -e
cp "$LABHAND_PREFIX/object/flash.par" .
"$LABHAND_PREFIX/object/flash4"
awk '/^ *#/ { next }
    !mass { mass = $2; energy = $6 }
    { time = $1; dm = $2 / mass - 1; de = $6 / energy - 1 }
    END { printf "{\"final_time\": %g, \"mass_drift\": %g, \"energy_drift\": %g}\n", time, sqrt(dm ^ 2), sqrt(de ^ 2) }
' sedov.dat >"$LABHAND_OUT/results.json"
