target_sources(kenyon_core PRIVATE
  judges.c
  labels.c
  loop.c
  requests.c
  rewards.c
  server.c
  stats.c
  watch.c)

add_subdirectory(frames)
add_subdirectory(io)
