# Run as a script: writes the commit of SOURCE into HEADER, for the benchmarks' reports.
if(EXISTS ${SOURCE}/.git)
  execute_process(COMMAND git -C ${SOURCE} describe --always --dirty --abbrev=12 --exclude=*
                  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if("${commit}" STREQUAL "")
  set(commit unknown)
endif()
# This leaves the file's time alone unless its text changes.
file(CONFIGURE OUTPUT ${HEADER} CONTENT "#define KN_COMMIT \"${commit}\"\n")
