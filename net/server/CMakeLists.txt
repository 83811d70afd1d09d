target_sources(kenyon_core PRIVATE
  cells.c
  door.c
  feeds.c
  intake.c
  job.c
  judges.c
  ledger.c
  loop.c
  meters.c
  operations.c
  replies.c
  requests.c
  rewards.c
  saver.c
  scenes.c
  server.c
  watch.c)
