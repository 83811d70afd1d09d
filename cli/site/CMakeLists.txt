# `serve --config`. It goes into the command alone, so the library needs neither YAML nor MQTT.
target_sources(kenyon_command PRIVATE
  config.c
  yaml_file.c)
target_include_directories(kenyon_command PRIVATE ${YAML_INCLUDE_DIR})
target_link_libraries(kenyon_command PRIVATE ${YAML_LIBRARY})

