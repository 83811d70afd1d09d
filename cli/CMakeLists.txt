target_sources(kenyon_command PRIVATE
  bench_session.c
  bench_views.c
  main.c
  message.c
  study_views.c)

add_subdirectory(commands)
add_subdirectory(options)
add_subdirectory(output)
add_subdirectory(session)
