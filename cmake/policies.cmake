# The built-in policies are written as a user's would be, so each needs a name of its own.
set(policy_sources)
foreach(policy usual two-level)
    string(MAKE_C_IDENTIFIER wm__${policy}_policy name)
    set(source ${PROJECT_SOURCE_DIR}/examples/policies/${policy}.c)
    set_source_files_properties(${source} PROPERTIES COMPILE_DEFINITIONS wm_this_policy=${name})
    list(APPEND policy_sources ${source})
endforeach()
