from benchmarks import handover, startup, verdicts

for benchmark in (startup, handover, verdicts):
    benchmark.main()
