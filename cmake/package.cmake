# `cpack` in the build folder makes a .deb. The plug-ins' own libraries are only suggested.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The warpmill project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "MapReduce on GPUs, in C")
set(CPACK_PACKAGE_DESCRIPTION
    "Runs map and reduce functions written in plain C on an NVIDIA GPU, or on the CPU.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++ (>= 4:11), zlib1g, libbz2-1.0, libzstd1, liblz4-1, \
libsnappy1v5, libpcre2-8-0, libssl3, libexpat1, libjansson4, libisal2, liblzma5, libbrotli1, \
libarchive13")
execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE libc ERROR_QUIET)
if(libc MATCHES "([0-9.]+)")
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libc6 (>= ${CMAKE_MATCH_1})")
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libcurl4, python3 (>= 3.10)")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libnvrtc13 | cuda-toolkit, openmpi-bin | mpich")
# The builder's umask must not make its folders private.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)
