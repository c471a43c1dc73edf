# `cpack` in the build folder makes a .deb and a tarball.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME mxbase)
# The project has no mail address, so the default gives none.
set(CPACK_PACKAGE_CONTACT "The MxBase developers" CACHE STRING "The maintainer of the .deb")
set(CPACK_PACKAGE_FILE_NAME "mxbase-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_DESCRIPTION
    "Detects, tracks and counts objects in cameras and files.\nIt has mxpipe, and the C++ library with its headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
# Naming the components leaves out any others, such as the Python module.
foreach(component runtime tools development)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR}" MxBase ${component} /)
endforeach()
set(CPACK_MONOLITHIC_INSTALL ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION video)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Besides the libraries: for downloads and webhooks over HTTPS, for `time_zone`, and for captions in any script.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, tzdata, fonts-dejavu-core, fonts-droid-fallback, fonts-unifont")
include(CPack)
