target_sources(kenyon_core PRIVATE
  corrections.c
  edits.c
  judges.c
  labels.c
  loop.c
  pending.c
  requests.c
  rewards.c
  savers.c
  server.c
  stats.c
  turns.c
  verdicts.c
  watch.c)

add_subdirectory(cameras)
add_subdirectory(frames)
add_subdirectory(io)
