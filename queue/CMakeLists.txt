target_sources(kenyon_core PRIVATE
  cpu_runner.c
  cpu_schedule.c
  spread.c
  task_table.c
  timeline.c
  trace.c
  trace_file.c
  workers.c)
