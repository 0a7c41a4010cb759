# The field's energy peaks twice in each period of a Langmuir wave.
set -e
set -- "$LABHAND_PREFIX"/bin/warpx.1d*
"$1" langmuir.inputs
awk '/^#/ { next }
    last > before && last >= $3 { if (!peaks++) first = time; latest = time }
    { before = last; last = $3; time = $2 }
    END {
        expected = sqrt(2e24 * 1.602176634e-19 ^ 2 / (9.1093837e-31 * 8.8541878e-12))
        printf "{\"frequency_ratio\": %.6f}\n", 3.14159265359 * (peaks - 1) / (latest - first) / expected
    }
' diags/reducedfiles/energy.txt >"$LABHAND_OUT/results.json"
