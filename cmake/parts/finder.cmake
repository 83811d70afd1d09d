# The digit finder and the bundled model.
file(GLOB finder_sources CONFIGURE_DEPENDS producers/finder/*.c)
target_sources(kenyon_core PRIVATE ${finder_sources})

set(bundled_model ${PROJECT_SOURCE_DIR}/models/bundled.kenyon)
set_source_files_properties(pipeline/model/bundled.c PROPERTIES
  COMPILE_DEFINITIONS "KN_BUNDLED_PATH=\"${bundled_model}\"" OBJECT_DEPENDS "${bundled_model}")

if(KENYON_TESTS)
  foreach(name make_model time_pictures)
    add_executable(${name} bench/finder/${name}.c)
    target_link_libraries(${name} PRIVATE kenyon_core)
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  endforeach()
endif()
