if(NOT kenyon_has_cuda)
  target_sources(kenyon_core PRIVATE absent.c)
  return()
endif()

target_sources(kenyon_core PRIVATE
  card.cu
  device_frames.cu
  graph_schedule.cu
  queue_schedule.cu
  runner.cu
  schedule_base.cu
  stream_schedule.cu
  tracer.cu)
kenyon_use_cuda(kenyon_core)

add_subdirectory(stages)

# The files with no flags of their own have next to no device code, so one PTX serves all cards.
kenyon_gencode_flags(flags "${network_architectures}" FROM_OLDEST)
get_target_property(sources kenyon_core SOURCES)
list(FILTER sources INCLUDE REGEX "\\.cu$")
foreach(source IN LISTS sources)
  get_source_file_property(own_flags ${source} TARGET_DIRECTORY kenyon_core COMPILE_OPTIONS)
  if(NOT own_flags)
    set_source_files_properties(${source} TARGET_DIRECTORY kenyon_core
                                PROPERTIES COMPILE_OPTIONS "${flags}")
  endif()
endforeach()

if(KENYON_TESTS)
  add_subdirectory(examples)
endif()
