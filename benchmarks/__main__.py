from benchmarks import digest, handover, idle_start, polling, startup, verdicts

for benchmark in (startup, handover, digest, polling, idle_start, verdicts):
    benchmark.main()
