# The command, the library with its plug-in, the headers, and what build tools need to find them.
# All paths in them are relative, so the installed tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
# A pack has the same files as bin/warpmill and lib/*, so they must find each other in the build
# tree, installed and packed. A path that CMake changes on installing is padded with empty entries,
# which mean the working folder.
set(search "$ORIGIN" "$ORIGIN/${bin_to_lib}" "$ORIGIN/../lib")
list(REMOVE_DUPLICATES search)
set_target_properties(warpmill_command PROPERTIES INSTALL_RPATH "${search}")
set_target_properties(warpmill PROPERTIES INSTALL_RPATH "$ORIGIN")
set_target_properties(warpmill_command warpmill PROPERTIES
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
if(SKBUILD)
    # In a wheel, NVIDIA's own may lie beside it, with NVRTC.
    set_property(TARGET warpmill APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../../../nvidia/cu13/lib")
endif()
# The older kind of path also holds for what the library's own libraries need.
target_link_options(warpmill PRIVATE LINKER:--disable-new-dtags)

install(TARGETS warpmill_command)
if(SKBUILD)
    install(PROGRAMS packaging/warpmill-restart DESTINATION ${SKBUILD_SCRIPTS_DIR})
    install(PROGRAMS packaging/zig-cc TYPE BIN)
else()
    install(PROGRAMS packaging/warpmill-restart TYPE BIN)
endif()
install(TARGETS warpmill EXPORT warpmill INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(TARGET warpmill-cuda)
    install(TARGETS warpmill-cuda DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
if(mpi_plugins)
    install(TARGETS ${mpi_plugins} DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
install(DIRECTORY include/warpmill TYPE INCLUDE)

# Tools such as mrjob look for this name near the command, and only pass it back.
file(WRITE ${PROJECT_BINARY_DIR}/hadoop-streaming.jar "")
install(FILES ${PROJECT_BINARY_DIR}/hadoop-streaming.jar DESTINATION ${CMAKE_INSTALL_DATADIR}/warpmill)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/warpmill)
install(EXPORT warpmill NAMESPACE warpmill:: FILE warpmill-config.cmake DESTINATION ${package})
write_basic_package_version_file(warpmill-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/warpmill-config-version.cmake DESTINATION ${package})

configure_file(cmake/warpmill.pc.in warpmill.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/warpmill.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

add_custom_command(
    OUTPUT warpmill.1
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:warpmill_command> -DOUTPUT=warpmill.1
            -DVERSION=${PROJECT_VERSION} -P ${PROJECT_SOURCE_DIR}/cmake/manual.cmake
    DEPENDS warpmill_command cmake/manual.cmake
    VERBATIM)
add_custom_target(manual ALL DEPENDS warpmill.1)
install(FILES ${PROJECT_BINARY_DIR}/warpmill.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/completion.bash RENAME warpmill
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
