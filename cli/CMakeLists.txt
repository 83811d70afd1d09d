target_sources(kenyon_command PRIVATE
  main.c
  message.c)

add_subdirectory(commands)
add_subdirectory(options)
add_subdirectory(output)
add_subdirectory(session)
add_subdirectory(site)
