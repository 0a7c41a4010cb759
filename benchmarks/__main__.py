from benchmarks import digest, handover, idle_start, polling, ssh, startup, verdicts

for benchmark in (startup, handover, digest, polling, ssh, idle_start, verdicts):
    benchmark.main()
