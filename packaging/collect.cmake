# Runs at install time, and gathers in `made` what comes from outside the source tree.
execute_process(COMMAND ${jitscope} schema OUTPUT_FILE ${made}/experiment.schema.json
                RESULT_VARIABLE failed)
if(failed)
  message(FATAL_ERROR "${jitscope} schema failed: ${failed}")
endif()

# These libraries are linked into the executable, so their notices must travel with it.
file(REMOVE_RECURSE ${made}/notices)
file(MAKE_DIRECTORY ${made}/notices)
foreach(name yaml jansson xxhash)
  file(GLOB found /usr/share/doc/lib${name}-dev/copyright /usr/share/licenses/${name}*/LICENSE*
       /usr/share/licenses/lib${name}*/LICENSE* /usr/share/licenses/lib${name}*/License*)
  if(found)
    list(GET found 0 notice)
    configure_file(${notice} ${made}/notices/lib${name}.txt COPYONLY)
  else()
    message(WARNING "This system has no copyright file for lib${name}. Add its notice to "
                    "share/doc/jitscope/notices before you pass this installation on.")
  endif()
endforeach()
