# `serve --config`. It goes into the command alone, so the library needs neither YAML nor MQTT.
target_sources(kenyon_command PRIVATE
  config.c
  config_edit.c
  site.c
  topics.c
  yaml_compare.c
  yaml_edit.c
  yaml_file.c)
target_include_directories(kenyon_command PRIVATE ${YAML_INCLUDE_DIR})
target_link_libraries(kenyon_command PRIVATE ${YAML_LIBRARY})

if(kenyon_has_MOSQUITTO)
  target_sources(kenyon_command PRIVATE mqtt.c)
  target_link_libraries(kenyon_command PRIVATE PkgConfig::MOSQUITTO)
else()
  target_sources(kenyon_command PRIVATE mqtt_absent.c)
endif()
