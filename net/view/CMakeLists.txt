# `kenyon view`. It goes into the command alone, so the library never needs libmicrohttpd.
if(NOT kenyon_has_view)
  target_sources(kenyon_command PRIVATE absent.c)
  return()
endif()

target_sources(kenyon_command PRIVATE
  assets.c
  bridge.c
  http.c
  listener.c
  metrics.c)
target_include_directories(kenyon_command PRIVATE ${MICROHTTPD_INCLUDE_DIR})
target_link_libraries(kenyon_command PRIVATE ${MICROHTTPD_LIBRARY})

set(page_files
  cameras.css
  cameras.html
  cameras.js
  common.js
  curve.js
  fields.js
  icon.svg
  index.html
  inside.js
  main.js
  pad.js
  page.css
  readings.js
  scene.js
  sources.js
  stages.js
  teacher.js)
set(page_folder ${CMAKE_CURRENT_SOURCE_DIR}/page)
list(TRANSFORM page_files PREPEND ${page_folder}/)
set_source_files_properties(assets.c TARGET_DIRECTORY kenyon_command PROPERTIES
  COMPILE_DEFINITIONS "KN_PAGE_FOLDER=\"${page_folder}\"" OBJECT_DEPENDS "${page_files}")
