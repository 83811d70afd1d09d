target_sources(kenyon_core PRIVATE
  cells.c
  judges.c
  loop.c
  operations.c
  requests.c
  rewards.c
  saver.c
  server.c
  stats.c
  watch.c)

add_subdirectory(frames)
add_subdirectory(io)
