target_sources(kenyon_core PRIVATE link.c)

add_subdirectory(client)
add_subdirectory(sanitizer)
add_subdirectory(server)
add_subdirectory(view)
add_subdirectory(wire)
