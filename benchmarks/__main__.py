from benchmarks import digest, handover, polling, startup, verdicts

for benchmark in (startup, handover, digest, polling, verdicts):
    benchmark.main()
