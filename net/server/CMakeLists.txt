target_sources(kenyon_core PRIVATE
  corrections.c
  judges.c
  labels.c
  loop.c
  pending.c
  requests.c
  rewards.c
  server.c
  stats.c
  turns.c
  watch.c)

add_subdirectory(cameras)
add_subdirectory(frames)
add_subdirectory(io)
