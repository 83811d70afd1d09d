target_sources(kenyon_core PRIVATE graph.c)

add_subdirectory(backend)
add_subdirectory(core)
add_subdirectory(model)
add_subdirectory(modes)
add_subdirectory(prune)
add_subdirectory(record)
add_subdirectory(run)
