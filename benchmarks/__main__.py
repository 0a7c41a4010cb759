from benchmarks import digest, handover, idle_start, polling, ssh, startup, sweep, verdicts

for benchmark in (startup, handover, sweep, digest, polling, ssh, idle_start, verdicts):
    benchmark.main()
