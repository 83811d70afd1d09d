# What `cmake --install`, the .deb and the wheel hold. Paths are relative, so the tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(summary "Reads a stream of digits, and learns from right or wrong")

# A wheel holds the component `runtime` alone. It cannot hold links, so the soname is the file.
if(SKBUILD)
  set_target_properties(kenyon PROPERTIES VERSION 0)
endif()

# CMake pads the RUNPATH of a file that it will rewrite at installation with colons, and to the
# loader an empty entry is the working folder. So whatever is installed is linked with its final
# RUNPATH, and the command, which needs another one in the build folder, is linked twice.
#
# kenyon_link_as_installed(TARGET [LIBRARY...])
function(kenyon_link_as_installed target)
  set_target_properties(${target} PROPERTIES
                        BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
  # That adds no folder in the source tree, where a conda environment may lie.
  foreach(library IN LISTS ARGN)
    string(FIND "${library}" "${CMAKE_SOURCE_DIR}/" at)
    if(at EQUAL 0 AND NOT CMAKE_CROSSCOMPILING)
      get_filename_component(folder "${library}" DIRECTORY)
      set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "${folder}")
    endif()
  endforeach()
endfunction()

add_executable(kenyon_installed_command $<TARGET_OBJECTS:kenyon_command>)
add_dependencies(kenyon_installed_command kenyon_command)
get_target_property(command_libraries kenyon_command LINK_LIBRARIES)
target_link_libraries(kenyon_installed_command PRIVATE ${command_libraries})
set_target_properties(kenyon_installed_command PROPERTIES OUTPUT_NAME kenyon LINKER_LANGUAGE C
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/to-install/bin)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET kenyon_installed_command APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
kenyon_link_as_installed(kenyon_installed_command)
kenyon_link_as_installed(kenyon ${ZLIB_LIBRARIES} ${PNG_LIBRARIES} ${JPEG_LIBRARIES} ${LZ4_LIBRARY}
                         ${ISAL_LIBRARY} ${ZMQ_LIBRARY} ${JANSSON_LIBRARY})

install(TARGETS kenyon EXPORT kenyon
        LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS kenyon_installed_command COMPONENT runtime)
set(VIDEO_LINK_LIBRARIES ${FFMPEG_LINK_LIBRARIES})
foreach(module video ${kenyon_picture_modules})
  string(TOUPPER ${module} prefix)
  if(TARGET kenyon_${module})
    kenyon_link_as_installed(kenyon_${module} ${${prefix}_LINK_LIBRARIES})
    install(TARGETS kenyon_${module} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT runtime)
  endif()
endforeach()
install(FILES models/bundled.kenyon DESTINATION ${CMAKE_INSTALL_DATADIR}/kenyon COMPONENT runtime)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME development)
install(DIRECTORY include/kenyon TYPE INCLUDE)
if(EXISTS ${PROJECT_SOURCE_DIR}/cuda/include/kenyon)
  install(DIRECTORY cuda/include/kenyon TYPE INCLUDE)
endif()

# The headers include no other library's, so the exported target is the whole CMake package.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/kenyon)
install(EXPORT kenyon NAMESPACE kenyon:: FILE kenyon-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(kenyon-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/kenyon-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH pc_to_headers
     ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(packaging/kenyon.pc.in kenyon.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/kenyon.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME system)
set(doc_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/kenyon)
install(FILES README.md LICENSE NOTICE.md DESTINATION ${doc_folder})
install(DIRECTORY docs examples DESTINATION ${doc_folder} PATTERN __pycache__ EXCLUDE)
install(FILES packaging/kenyon.service DESTINATION lib/systemd/system)
install(FILES packaging/completion/kenyon.bash RENAME kenyon
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES packaging/completion/kenyon.fish
        DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
install(FILES packaging/completion/_kenyon DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)

# The command writes its own man page, so it must be able to run here.
if(NOT SKBUILD AND (NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR))
  add_custom_command(OUTPUT kenyon.1 COMMAND kenyon_command help --man > kenyon.1
                     DEPENDS kenyon_command kenyon VERBATIM)
  add_custom_target(kenyon_man_page ALL DEPENDS kenyon.1)
  add_dependencies(kenyon_installed_command kenyon_man_page)
  install(FILES ${PROJECT_BINARY_DIR}/kenyon.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  include(cmake/deb.cmake)
endif()
